//! Published tables in CSV and its kin.

use csv::{QuoteStyle, StringRecord, Terminator, WriterBuilder};
use encoding_rs::UTF_8;
use spillcheck_published::Page;

use super::gathered::Gathered;
use crate::error::Fault;
use crate::formats::decode;
use crate::formats::delimited::{body, unclosed};
use crate::formats::records::{Records, Span};
use crate::options::ParsedOptions;
use crate::write::spreadsheet_text;

/// What is kept of how a file was saved. It is written again as UTF-8.
pub(super) struct Style {
    /// A byte order mark and a `sep=` line, where they are needed.
    opening: String,
    separator: u8,
    line_end: &'static str,
}

pub(super) fn read(bytes: &[u8], parsed: ParsedOptions) -> Result<(Page, Style), Fault> {
    let (whole, encoding) = decode::text(bytes, parsed.encoding)?;
    let (text, dialect) = body(&whole, parsed);
    let (mut records, mut row, mut gathered) =
        (Records::new(text, dialect), StringRecord::new(), Gathered::default());
    // Rows are numbered as a spreadsheet shows them, where a cell of several lines is in one row.
    let mut inner_lines = 0;
    while let Some(Span { line, is_unclosed, .. }) = records.read(&mut row) {
        if is_unclosed {
            return Err(unclosed(line));
        }
        row.iter()
            .enumerate()
            .try_for_each(|(column, cell)| gathered.put(line - inner_lines, column, cell))?;
        inner_lines += row.as_slice().matches('\n').count() as u64;
    }
    // Without the mark, Excel would take UTF-8 for the system's own encoding.
    let mark =
        (encoding != UTF_8 || bytes.starts_with("\u{feff}".as_bytes())).then_some("\u{feff}");
    let hint = whole.get(..5).filter(|it| it.starts_with("sep=") && !text.starts_with("sep="));
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let opening = mark.into_iter().chain(hint).collect();
    Ok((gathered.page, Style { opening, separator: dialect.separator, line_end }))
}

impl Style {
    pub fn write(&self, page: &Page) -> Result<Vec<u8>, Fault> {
        let (mut bytes, mut next) = (self.opening.clone().into_bytes(), 1);
        let mut builder = WriterBuilder::new();
        let terminator =
            if self.line_end == "\n" { Terminator::Any(b'\n') } else { Terminator::CRLF };
        builder
            .delimiter(self.separator)
            .quote_style(QuoteStyle::Necessary)
            .terminator(terminator)
            .buffer_capacity(256);
        // A lone dash is a usual way to write 0, and no formula.
        let safe =
            |cell: &String| if cell.trim() == "-" { cell.clone() } else { spreadsheet_text(cell) };
        for (number, cells) in &page.rows {
            bytes.extend(self.line_end.repeat(number.saturating_sub(next) as usize).bytes());
            builder
                .from_writer(&mut bytes)
                .write_record(cells.iter().map(safe))
                .map_err(|error| error.to_string())?;
            next = number + 1;
        }
        Ok(bytes)
    }
}
