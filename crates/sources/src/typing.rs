//! Decides whether a column of text cells holds numbers, and which cells are missing.

use std::collections::HashMap;
use std::sync::Arc;

use spillcheck_table::{Column, Decimal, Kind, MAX_DIGITS};

/// A column of mostly numbers with some other text in it.
#[derive(Clone, Debug)]
pub struct Mixed {
    pub column: String,
    /// The first line whose cell is not a number.
    pub line: u64,
}

/// One column's cells, end to end.
#[derive(Default)]
pub(crate) struct Cells {
    text: String,
    ends: Vec<usize>,
}

fn is_blank(cell: &str) -> bool {
    cell.is_empty() || cell == "?"
}

/// These mean "missing" only among numbers: in a text column, `NA` may be Namibia.
fn is_missing_number(cell: &str) -> bool {
    is_blank(cell)
        || ["na", "n/a", "nan", "null"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// `007` is a code, which would lose its zeros as a number.
fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', next, ..] if next.is_ascii_digit())
}

/// `80,460`, `$5` or `12 kg`. What the comma means is not ours to guess.
fn is_formatted_number(cell: &str) -> bool {
    let number = cell.split(' ').next().unwrap_or(cell).trim_matches(['$', '€', '£', '%']);
    number.replace(',', "").parse::<Decimal>().is_ok()
}

impl Cells {
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.text[start..end])
    }

    pub fn infer(
        &self,
        name: &str,
        lines: &[u64],
        mixed: &mut Vec<Mixed>,
        notes: &mut Vec<String>,
    ) -> Column {
        let (mut numbers, mut others, mut first_other) = (0usize, 0usize, None);
        let (mut scale, mut whole_digits, mut codes) = (0, 0, false);
        for (cell, &line) in self.iter().zip(lines).filter(|(cell, _)| !is_missing_number(cell)) {
            if let Ok(number) = cell.parse::<Decimal>() {
                numbers += 1;
                codes |= has_leading_zero(cell);
                scale = scale.max(number.scale());
                let digits =
                    number.units().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
                whole_digits = whole_digits.max(digits.saturating_sub(number.scale().into()));
            } else {
                others += 1;
                first_other.get_or_insert(line);
            }
        }
        match first_other {
            Some(line) if numbers >= others && !codes => {
                mixed.push(Mixed { column: name.into(), line })
            }
            Some(line)
                if !codes
                    && self.iter().all(|c| is_missing_number(c) || is_formatted_number(c)) =>
            {
                notes.push(format!(
                    "read `{name}` as text: its numbers have commas or units, first on line \
                     {line}. Remove those if it should be summed"
                ));
            }
            Some(_) => {}
            None if codes => {
                notes.push(format!("read `{name}` as text, to keep its leading zeros"))
            }
            None if whole_digits > MAX_DIGITS => {
                notes.push(format!(
                    "read `{name}` as text: its numbers have over {MAX_DIGITS} digits"
                ));
            }
            None => {
                let places = scale.min((MAX_DIGITS - whole_digits) as u16);
                if places < scale {
                    notes.push(format!(
                        "rounded `{name}` to {places} decimal places, to fit {MAX_DIGITS} digits"
                    ));
                }
                return self.as_numbers(name, places);
            }
        }
        self.as_text(name, true)
    }

    /// Cells that are not numbers are missing.
    pub fn as_numbers(&self, name: &str, scale: u16) -> Column {
        let code = |cell: &str| cell.parse::<Decimal>().ok().map(|number| number.round_at(scale));
        Column::new(name, Kind::Number { scale }, self.iter().map(code))
    }

    /// Empty cells are missing, and with `lenient` so is `?`.
    pub fn as_text(&self, name: &str, lenient: bool) -> Column {
        let mut ids: HashMap<&str, u32> = HashMap::new();
        let mut id = |cell| {
            let next = ids.len() as u32;
            *ids.entry(cell).or_insert(next)
        };
        let missing = |cell: &str| if lenient { is_blank(cell) } else { cell.is_empty() };
        let cells: Vec<_> = self.iter().map(|cell| (!missing(cell)).then(|| id(cell))).collect();
        let mut words: Vec<_> = ids.into_iter().collect();
        words.sort_unstable();
        let mut ranks = vec![0; words.len()];
        (0u32..).zip(&words).for_each(|(rank, (_, id))| ranks[*id as usize] = rank);
        let kind =
            Kind::Text { words: words.into_iter().map(|(word, _)| Arc::from(word)).collect() };
        Column::new(name, kind, cells.into_iter().map(|id| id.map(|id| ranks[id as usize].into())))
    }
}
