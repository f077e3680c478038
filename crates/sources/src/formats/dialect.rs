//! Which separator and quotes a text table uses.

use std::borrow::Cow;
use std::cmp::Reverse;

use csv::StringRecord;

use crate::grid::reads_as_names;

/// Of two that fit equally the later wins, since commas are the most common inside cells.
const SEPARATORS: [u8; 4] = *b",|;\t";
const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    quote: u8,
    /// `\"` stands for a quote inside quotes.
    backslash: bool,
}

/// Where a byte is, as to quotes.
#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Nothing but padding since the last separator.
    Start,
    Bare,
    Quoted,
    Escaped,
    Closed,
    /// Text follows a closing quote.
    Stray,
}

impl Dialect {
    pub fn of(text: &str, stated: Option<u8>) -> Self {
        let first = text.trim_start().lines().next().unwrap_or_default().trim_end();
        let quote = if first.starts_with('\'') && first.ends_with('\'') { b'\'' } else { b'"' };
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
        let sample = self.unpadded(sample);
        let rows = self.reader(&sample).into_records().map_while(Result::ok);
        let rows: Vec<StringRecord> =
            rows.filter(|row| !row.as_slice().trim().is_empty()).take(100).collect();
        let count = |length: usize| rows.iter().filter(|row| row.len() == length).count();
        let lengths = rows.iter().map(StringRecord::len).filter(|&length| length > 1);
        let (even, length) = lengths.map(|length| (count(length), length)).max()?;
        let first = rows.iter().position(|row| row.len() == length)?;
        let named = reads_as_names(&rows[first]);
        let holds = even * 2 >= rows.len() || named && even > 2 && even + first == rows.len();
        holds.then_some((named, Reverse(first), even))
    }

    pub fn reader(self, text: &str) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator)
            .quote(self.quote)
            .escape(self.backslash.then_some(b'\\'))
            .from_reader(text.as_bytes())
    }

    fn after(self, state: State, byte: u8) -> State {
        match state {
            State::Escaped => State::Quoted,
            State::Quoted if byte == self.quote => State::Closed,
            State::Quoted if byte == b'\\' && self.backslash => State::Escaped,
            State::Quoted => state,
            _ if byte == self.separator || byte == b'\n' || byte == b'\r' => State::Start,
            State::Start | State::Closed if byte == self.quote => State::Quoted,
            State::Start if byte == b' ' => state,
            State::Closed if byte != b' ' => State::Stray,
            _ => State::Bare,
        }
    }

    /// The text without spaces before opening quotes, which the CSV reader would not see as such.
    pub fn unpadded(self, text: &str) -> Cow<'_, str> {
        let quote = char::from(self.quote);
        if self.separator == b' ' || !text.contains(quote) || !text.contains(&format!(" {quote}")) {
            return text.into();
        }
        let (mut kept, mut from, mut state) = (String::with_capacity(text.len()), 0, State::Start);
        for (at, byte) in text.bytes().enumerate() {
            if state == State::Start && byte == self.quote {
                kept.push_str(text[from..at].trim_end_matches(' '));
                from = at;
            }
            state = self.after(state, byte);
        }
        (kept + &text[from..]).into()
    }

    /// The CSV reader lets an unclosed quote swallow rows, up to the next quote or the file's end.
    pub fn swallows_rows(self, record: &[u8]) -> bool {
        let (mut state, mut spans_lines) = (State::Start, false);
        for &byte in record {
            state = self.after(state, byte);
            spans_lines |= state == State::Quoted && matches!(byte, b'\n' | b'\r');
            if state == State::Stray && spans_lines {
                return true;
            }
        }
        matches!(state, State::Quoted | State::Escaped)
    }
}
