//! CSV, TSV and their kin.

use super::dialect::Dialect;
use crate::error::{Fault, Place};
use crate::grid::Grid;
use crate::limits::Room;
use crate::sheet::Sheet;

pub(super) fn read(
    text: &str,
    header_row: Option<u64>,
    separator: Option<u8>,
    room: Room,
) -> Result<Sheet, Fault> {
    // Old DOS programs end a file with Ctrl-Z.
    let text = text.strip_suffix('\x1a').unwrap_or(text);
    let (hint, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', sign @ ..=127, b'\r' | b'\n', ..] => (Some(*sign), &text[5..]),
        _ => (None, text),
    };
    let dialect = Dialect::of(text, separator.or(hint));
    let text = dialect.unpadded(text);
    let form = match dialect.separator {
        b',' => "CSV".into(),
        b'\t' => "TSV".into(),
        sign => format!("CSV with `{}`", char::from(sign)),
    };
    let mut sheet = Sheet::new(&form, Place::Line, room);
    sheet.semicolons = dialect.separator == b';';

    let (bytes, mut reader) = (text.as_bytes(), dialect.reader(&text));
    let (mut grid, mut row) = (Grid::new(sheet, header_row, false), csv::StringRecord::new());
    let (mut start, mut line) = (0, 1);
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
            return Err(Fault::at(Place::Line(line), "a quote is opened and never closed"));
        }
        grid.push(line, &row)?;
        (start, line) = (end, line + own);
    }
    grid.finish()
}
