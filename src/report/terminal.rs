//! The only code that writes to the terminal. Users' text cannot move the cursor or start a line.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use spillcheck_game::{Error, System};

/// Lines for a person to read.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0 += inert(line.as_ref()).trim_end();
        self.0.push('\n');
    }

    /// Indented rows, with their columns lined up.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let rows: Vec<Vec<_>> =
            rows.into_iter().map(|row| row.iter().map(|cell| inert(cell)).collect()).collect();
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
        };
        for row in &rows {
            self.line(
                row.iter()
                    .enumerate()
                    .map(|(column, cell)| format!("  {cell:<0$}", width(column).min(200)))
                    .collect::<String>(),
            );
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.lines()
    }

    pub fn to_stderr(&self) {
        // With standard error gone, there is nobody left to tell.
        let _ = std::io::stderr().write_all(self.0.as_bytes());
    }
}

/// Spells out control characters, the marks that reorder text, and the two that XML forbids.
pub(super) fn inert(text: &str) -> String {
    let acts = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A path as a shell would need it.
pub fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    match path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => path,
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}

/// Prints `text`; or with `json`, that alone on standard output and the text on standard error.
pub fn result(text: &Text, json: Option<&impl Serialize>) -> Result<(), Error> {
    let Some(json) = json else { return print(&text.0) };
    text.to_stderr();
    print(
        &(serde_json::to_string_pretty(json)
            .map_err(|error| Error::Unfinished(error.to_string()))?
            + "\n"),
    )
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Unfinished(format!("could not print: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn warn(message: &str) {
    complain("note", message);
}

pub fn complain(label: &str, message: &str) {
    let mut text = Text::default();
    text.line(format!("{label}: {message}"));
    text.to_stderr();
}

pub const RESUMABLE: &str = "the finished work is kept; run the same command with --resume";

/// Says `message` on Ctrl-C or SIGTERM, and exits as a shell expects. Sandboxes die with this
/// process; a system's programs and files are removed here.
pub fn on_interrupt(message: &'static str, system: Option<&System>) {
    let abandon = system.map(System::abandoner);
    // If no handler can be set, Ctrl-C still ends the process, only without the advice.
    let _ = ctrlc::set_handler(move || {
        abandon.iter().for_each(|abandon| abandon());
        complain("interrupted", message);
        std::process::exit(130);
    });
}
