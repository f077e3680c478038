//! Splits text into records. The CSV library is driven a field at a time, because on its own it
//! takes a padded quote for text and lets an unclosed quote swallow rows.

use csv::StringRecord;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    pub quote: Option<u8>,
    /// `\"` stands for a quote inside quotes.
    pub backslash: bool,
}

/// Where a record lies in the text.
pub(super) struct Span {
    pub line: u64,
    pub is_multiline: bool,
    /// A quote runs to the text's end, or over a line end to a quote that opens another cell.
    pub is_unclosed: bool,
}

pub(super) struct Records<'a> {
    dialect: Dialect,
    reader: Reader,
    rest: &'a str,
    cell: Vec<u8>,
    line: u64,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(dialect.separator)
            .quoting(dialect.quote.is_some())
            .quote(dialect.quote.unwrap_or(b'"'))
            .escape(dialect.backslash.then_some(b'\\'))
            .build();
        Self { dialect, reader, rest: text, cell: vec![0; text.len()], line: 1 }
    }

    /// Fills `row` with the next record.
    pub fn read(&mut self, row: &mut StringRecord) -> Option<Span> {
        let (blank, mut rest) = self.rest.split_at(self.rest.find(|c| c != '\r' && c != '\n')?);
        let (line, mut breaks, mut is_unclosed) = (self.line + line_breaks(blank), 0, false);
        let Dialect { separator, quote, .. } = self.dialect;
        row.clear();
        loop {
            let padding =
                rest.bytes().take_while(|&byte| byte == b' ' && byte != separator).count();
            let opening = quote.filter(|quote| rest.as_bytes().get(padding) == Some(quote));
            let field = if opening.is_some() { &rest[padding..] } else { rest };
            let (result, read, length) = self.reader.read_field(field.as_bytes(), &mut self.cell);
            // Most cells are as the text has them, and checking their UTF-8 again is slow.
            let cell = match opening {
                None if read <= length + 1 => &field[..length],
                _ => str::from_utf8(&self.cell[..length]).unwrap_or_default(),
            };
            row.push_field(cell);
            rest = &field[read..];
            if let Some(quote) = opening {
                breaks += line_breaks(cell);
                is_unclosed |= (breaks > 0 || rest.is_empty())
                    && self.after_closing(&field[1..read], quote.into()).is_none_or(|next| {
                        breaks > 0 && ![separator, b' ', b'\r', b'\n'].contains(&next)
                    });
            }
            if result != (ReadFieldResult::Field { record_end: false }) {
                // The line end is counted with the blank lines before the next record.
                let ending = usize::from(field[..read].ends_with(['\r', '\n']));
                (self.rest, self.line) = (&field[read - ending..], line + breaks);
                return Some(Span { line, is_multiline: breaks > 0, is_unclosed });
            }
        }
    }

    /// The byte after the first quote that is not escaped, if there is such a quote.
    fn after_closing(&self, field: &str, quote: char) -> Option<u8> {
        let field = match self.dialect.backslash {
            true => &field.replace(r"\\", "_").replace(&format!(r"\{quote}"), "_"),
            false => field,
        };
        let field = field.replace(&format!("{quote}{quote}"), "_");
        Some(field.split_once(quote)?.1.bytes().next().unwrap_or(b'\n'))
    }
}

/// LF, CRLF and CR each count once.
fn line_breaks(text: &str) -> u64 {
    let ends = |&(at, byte): &(usize, u8)| {
        byte == b'\n' || byte == b'\r' && !text[at..].starts_with("\r\n")
    };
    text.bytes().enumerate().filter(ends).count() as u64
}
