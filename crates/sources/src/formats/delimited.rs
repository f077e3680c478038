//! CSV, TSV and their kin.

use super::dialect::Dialect;
use crate::error::{Fault, Place};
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
    // Old DOS programs end a file with Ctrl-Z.
    let text = text.strip_suffix('\x1a').unwrap_or(text);
    let (hint, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', sign @ ..=127, b'\r' | b'\n', ..] => (Some(*sign), &text[5..]),
        _ => (None, text),
    };
    let dialect = Dialect::of(text, parsed.separator.or(hint), parsed.quote);
    let text = dialect.unpadded(text);
    let format = match dialect.separator {
        b',' => "CSV".into(),
        b'\t' => "TSV".into(),
        sign => format!("CSV with `{}`", char::from(sign)),
    };
    let mut sheet = Sheet::new(&format, Place::Line, quota);
    sheet.semicolons = dialect.separator == b';';

    let (bytes, mut reader) = (text.as_bytes(), dialect.reader(&text));
    let (mut grid, mut row) = (Grid::new(sheet, header_row, false), csv::StringRecord::new());
    grid.row_names = dialect.numbers_rows(&text);
    let (mut start, mut line, mut tall) = (0, 1, Vec::new());
    let has_returns = bytes.contains(&b'\r');
    // The reader's own line numbers lag behind blank lines and CRLF.
    let breaks = |from: usize, to: usize| {
        let returns = has_returns.then(|| {
            (from..to).filter(|&at| bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')).count()
        });
        (bytes[from..to].iter().filter(|&&byte| byte == b'\n').count() + returns.unwrap_or(0))
            as u64
    };
    while reader.read_record(&mut row).map_err(|_| "the text cannot be split into cells")? {
        let end = reader.position().byte() as usize;
        let blank = bytes[start..end].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let first = start + blank.count();
        line += breaks(start, first);
        let own = breaks(first, end);
        // A row's own line end may be counted with the next row, if it is CRLF.
        let spans_lines = own > 1 || own == 1 && bytes[end - 1] == b'\r';
        if (spans_lines || end == bytes.len()) && dialect.swallows_rows(&bytes[first..end]) {
            let cause = format!(
                "a quote is opened and never closed. If quotes do not enclose cells in this \
                 file, give `none` to {}",
                flag("quote")
            );
            return Err(Fault::at(Place::Line(line), cause));
        }
        if parsed.quote.is_none() && own > u64::from(matches!(bytes[end - 1], b'\n' | b'\r')) {
            if dialect.holds_rows(&row) {
                let cause = format!(
                    "a quote opens a cell of several lines that look like rows. Say `none` if \
                     they are rows, or `double` or `single` if they are one cell, with {}",
                    flag("quote")
                );
                return Err(Fault::at(Place::Line(line), cause));
            }
            tall.push(line);
        }
        grid.push(line, &row)?;
        (start, line) = (end, line + own);
    }
    let mut sheet = grid.finish()?;
    if let Some(first) = tall.first() {
        let rows = counted(tall.len(), "row");
        sheet
            .notes
            .push(format!("read {rows} with a quoted cell of several lines, from line {first}"));
    }
    Ok(sheet)
}
