//! CSV, TSV and their kin.

use super::records::{Dialect, Records, Span};
use crate::error::Fault;
use crate::grid::Grid;
use crate::limits::Quota;
use crate::names::counted;
use crate::options::{ParsedOptions, flag};
use crate::sheet::Sheet;

pub(super) fn read(
    text: &str,
    header_row: Option<u64>,
    parsed: ParsedOptions,
    quota: Quota,
) -> Result<Sheet, Fault> {
    let (text, dialect) = body(text, parsed);
    let format = match dialect.separator {
        b',' => "CSV".into(),
        b'\t' => "TSV".into(),
        sign => format!("CSV with `{}`", char::from(sign)),
    };
    let mut sheet = Sheet::new(&format, "line", quota);
    sheet.semicolons = dialect.separator == b';';

    let (mut grid, mut row) = (Grid::new(sheet, header_row, false), csv::StringRecord::new());
    grid.row_names = dialect.numbers_rows(text);
    let (mut records, mut multiline) = (Records::new(text, dialect), Vec::new());
    while let Some(Span { line, is_multiline, is_unclosed }) = records.read(&mut row) {
        if is_unclosed {
            return Err(unclosed(line));
        }
        if parsed.quote.is_none() && is_multiline {
            if dialect.holds_rows(&row) {
                let cause = format!(
                    "a quote opens a cell of several lines that look like rows. Say `none` if \
                     they are rows, or `double` or `single` if they are one cell, with {}",
                    flag("quote")
                );
                return Err(Fault::at("line", line, cause));
            }
            multiline.push(line);
        }
        grid.push(line, &row)?;
    }
    let mut sheet = grid.finish()?;
    if let Some(first) = multiline.first() {
        let rows = counted(multiline.len(), "row");
        sheet
            .notes
            .push(format!("read {rows} with a quoted cell of several lines, from line {first}"));
    }
    Ok(sheet)
}

/// The text without what a program put round its rows, and the dialect that they are in.
pub(super) fn body(text: &str, parsed: ParsedOptions) -> (&str, Dialect) {
    // Old DOS programs end a file with Ctrl-Z.
    let text = text.strip_suffix('\x1a').unwrap_or(text);
    let (hint, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', sign @ ..=127, b'\r' | b'\n', ..] => (Some(*sign), &text[5..]),
        _ => (None, text),
    };
    (text, Dialect::of(text, parsed.separator.or(hint), parsed.quote))
}

pub(super) fn unclosed(line: u64) -> Fault {
    let cause = format!(
        "a quote is opened and never closed. If quotes do not enclose cells in this file, give \
         `none` to {}",
        flag("quote")
    );
    Fault::at("line", line, cause)
}
