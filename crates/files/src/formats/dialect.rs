//! Dialect sniffing: which separator and quotes a text table uses.

use std::cmp::Reverse;

use csv::StringRecord;

use super::records::{Dialect, Records};
use crate::header::reads_as_names;
use crate::sheet::tidy;
use crate::typing::{is_figure, is_missing};

/// Of two that fit equally the later wins, since commas are the most common inside cells.
const SEPARATORS: [u8; 4] = *b",|;\t";
const SAMPLE_BYTES: usize = 1 << 20;

impl Dialect {
    pub fn of(text: &str, stated: Option<u8>, quote: Option<Option<u8>>) -> Self {
        let first = text.trim_start().lines().next().unwrap_or_default().trim_end();
        let single = first.starts_with('\'') && first.ends_with('\'');
        let quote = quote.unwrap_or(Some(if single { b'\'' } else { b'"' }));
        // With doubled quotes, a letter cannot follow a backslash and one quote.
        let opens_word = |rest: &str| rest.starts_with(char::is_alphanumeric);
        let backslash = text.contains('\\') && text.split("\\\"").skip(1).any(opens_word);
        let with = |separator| Self { separator, quote, backslash };
        let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let fits = SEPARATORS.into_iter().filter_map(|sign| Some((with(sign).fit(sample)?, sign)));
        let best = || fits.max_by_key(|(fit, _)| *fit).map(|(_, sign)| sign);
        let in_header = || SEPARATORS.into_iter().find(|&sign| first.contains(char::from(sign)));
        with(stated.or_else(best).or_else(in_header).unwrap_or(b','))
    }

    /// How well this splits the first rows, if it gives most of them one length above 1.
    fn fit(self, sample: &str) -> Option<impl Ord + Copy + use<>> {
        let (mut records, mut row) = (Records::new(sample, self), StringRecord::new());
        let rows = std::iter::from_fn(|| records.read(&mut row).map(|_| row.clone()));
        let rows: Vec<_> = rows.filter(|row| !row.as_slice().trim().is_empty()).take(100).collect();
        let count = |length: usize| rows.iter().filter(|row| row.len() == length).count();
        let lengths = rows.iter().map(StringRecord::len).filter(|&length| length > 1);
        let (even, length) = lengths.map(|length| (count(length), length)).max()?;
        let first = rows.iter().position(|row| row.len() == length)?;
        let named = reads_as_names(&rows[first]);
        let holds = even * 2 >= rows.len() || named && even > 2 && even + first == rows.len();
        holds.then_some((named, Reverse(first), even))
    }

    /// Two stray quotes in one column, such as ditto marks, make one cell of the rows between them.
    /// Split at its line ends, most of such a cell is whole rows, with figures where this has them.
    pub fn holds_rows(self, row: &StringRecord) -> bool {
        let figures: Vec<_> = row.iter().map(|cell| is_figure(tidy(cell))).collect();
        let holds = |(column, cell): (usize, &str)| {
            let Some((first, rest)) = cell.split_once(['\n', '\r']) else { return false };
            let (inner, last) = rest.rsplit_once(['\n', '\r']).unwrap_or(("", rest));
            let pieces = |line| str::split(line, char::from(self.separator)).map(tidy);
            let fills = |line, figures: &[bool]| pieces(line).count() == figures.len();
            let is_row = |&(line, figures): &(_, &[bool])| {
                let suits =
                    |(piece, &figure): (_, &bool)| !figure || is_figure(piece) || is_missing(piece);
                fills(line, figures) && pieces(line).zip(figures).all(suits)
            };
            let mut lines = vec![(first, &figures[column..]), (last, &figures[..=column])];
            let ends_fit = lines.iter().all(|&(line, figures)| fills(line, figures));
            let inner = inner.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
            lines.extend(inner.map(|line| (line, &figures[..])));
            ends_fit && lines.iter().filter(|line| is_row(line)).count() * 2 > lines.len()
        };
        let multiline = || row.iter().enumerate().filter(|(_, cell)| cell.contains(['\n', '\r']));
        row.len() > 1 && multiline().next().is_some() && multiline().all(holds)
    }

    /// Whether the second line starts with a number in quotes, as R writes a row's name.
    pub fn numbers_rows(self, text: &str) -> bool {
        let first =
            text.lines().nth(1).and_then(|line| line.split(char::from(self.separator)).next());
        let name = first
            .and_then(|cell| cell.trim_start_matches(' ').strip_prefix('"')?.strip_suffix('"'));
        name.is_some_and(|name| name.parse::<u64>().is_ok())
    }
}
