//! Plain text, in which users' words cannot move the cursor or start a line.

use std::path::Path;

use itertools::Itertools;

/// A longer query or reply is cut in a terminal's table.
pub const MAX_CELL: usize = 110;

/// Lines for a person to read.
#[derive(Default)]
pub struct Text(pub Vec<String>);

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0.push(printable(line.as_ref()).trim_end().into());
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    pub fn indented(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        self.lines(lines.into_iter().map(|line| format!("  {}", line.as_ref())));
    }

    /// Indented rows, with their columns lined up. With no rows, `head` is left out too.
    pub fn table(&mut self, head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut rows = rows.into_iter().collect_vec();
        if !head.is_empty() && !rows.is_empty() {
            rows.insert(0, head.iter().map(|name| name.to_string()).collect());
        }
        rows.iter_mut().flatten().for_each(|cell| *cell = printable(cell));
        let width = |column: usize| {
            let cells = rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0).min(200)
        };
        let padded = |(column, cell): (usize, &String)| format!("{cell:<0$}", width(column));
        self.indented(rows.iter().map(|row| row.iter().enumerate().map(padded).join("  ")));
    }

    pub fn finish(self) -> String {
        self.0.into_iter().map(|line| line + "\n").collect()
    }
}

/// Spells out control characters, the marks that reorder text, and the two that XML forbids.
pub fn printable(text: &str) -> String {
    let acts = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((cut, _)) => format!("{} ...", &text[..cut]),
        None => text.into(),
    }
}

/// A path as a shell would need it.
pub fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    match path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => path,
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
