//! What the workbook library does not report of an OpenDocument file.

use calamine::Dimensions;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::LocalName;

use super::xml::attribute;

/// The elements that can keep their own copy of cells.
const COPIES: [(&str, &str); 8] = [
    ("annotation", "a comment"),
    ("text-box", "a text box"),
    ("custom-shape", "a text box or a shape"),
    ("object", "a chart"),
    ("object-ole", "an embedded file"),
    ("data-pilot-table", "a pivot table"),
    ("table-source", "a link to another workbook"),
    ("cell-content-change", "a tracked change"),
];

/// What a workbook holds that its cells do not show.
#[derive(Default)]
pub(super) struct Unseen {
    /// The first thing that keeps its own copy of cells.
    pub copy: Option<&'static str>,
    /// Some number is shown as a mark.
    pub is_masked: bool,
}

pub(super) fn unseen(content: &str) -> Result<Unseen, quick_xml::Error> {
    let (mut reader, mut unseen) = (Reader::from_str(content), Unseen::default());
    // What the cell being read shows, if it holds a number other than 0.
    let mut shown: Option<String> = None;
    // A script may leave all showing to whichever program opens the file.
    let (mut has_blank, mut has_shown) = (false, false);
    let is_cell = |name: LocalName| name.into_inner() == "table-cell";
    let has_number = |it: &BytesStart| attribute(it, "value").is_some_and(|it| it != "0");
    loop {
        match reader.read_event()? {
            Event::Start(it) if is_cell(it.local_name()) => {
                shown = has_number(&it).then(String::new)
            }
            Event::Empty(it) if is_cell(it.local_name()) => has_blank |= has_number(&it),
            Event::Text(text) => shown.iter_mut().for_each(|it| it.push_str(text.trim())),
            // Such as `&lt;`.
            Event::GeneralRef(_) => shown.iter_mut().for_each(|it| it.push('<')),
            Event::End(it) if is_cell(it.local_name()) => match shown.take() {
                Some(text) if text.is_empty() => has_blank = true,
                Some(text) => {
                    (has_shown, unseen.is_masked) = (true, unseen.is_masked || is_mark(&text))
                }
                None => {}
            },
            Event::Start(it) | Event::Empty(it) => {
                let copy = COPIES.iter().find(|(name, _)| *name == it.local_name().into_inner());
                unseen.copy = unseen.copy.or(copy.map(|it| it.1));
            }
            Event::Eof => {
                return Ok(Unseen {
                    is_masked: unseen.is_masked || has_blank && has_shown,
                    ..unseen
                });
            }
            _ => {}
        }
    }
}

/// Such as `c`, `≤5` or `1-4`.
fn is_mark(shown: &str) -> bool {
    let is_range =
        shown.split_once(['-', '–']).is_some_and(|(low, _)| low.ends_with(char::is_numeric));
    is_range || shown.contains(['<', '>', '≤', '≥']) || !shown.contains(char::is_numeric)
}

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
