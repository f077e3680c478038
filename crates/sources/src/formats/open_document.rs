//! The merged ranges of an OpenDocument sheet, which the workbook library does not report.

use calamine::Dimensions;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::xml::attribute;

/// `content` is the workbook's `content.xml`.
pub(super) fn merged_ranges(
    content: &str,
    sheet: &str,
) -> Result<Vec<Dimensions>, quick_xml::Error> {
    let count = |element: &BytesStart, key| {
        attribute(element, key).and_then(|it| it.parse::<u32>().ok()).unwrap_or(1).max(1)
    };
    let (mut reader, mut ranges, mut is_wanted) = (Reader::from_str(content), Vec::new(), false);
    let (mut row, mut next_row, mut column) = (0u32, 0u32, 0u32);
    loop {
        let element = match reader.read_event()? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(ranges),
            _ => continue,
        };
        match element.local_name().into_inner() {
            "table" => is_wanted = attribute(&element, "name").as_deref() == Some(sheet),
            "table-row" if is_wanted => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&element, "number-rows-repeated"));
            }
            "table-cell" | "covered-table-cell" if is_wanted => {
                let last = |first: u32, key| first.saturating_add(count(&element, key) - 1);
                let end =
                    (last(row, "number-rows-spanned"), last(column, "number-columns-spanned"));
                ranges.extend(
                    (end != (row, column)).then_some(Dimensions { start: (row, column), end }),
                );
                column = column.saturating_add(count(&element, "number-columns-repeated"));
            }
            _ => {}
        }
    }
}
