//! Stata's `.dta`, of any release.

use std::io::Cursor;

use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;
use dta::stata::dta::variable::Variable;
use dta::stata::temporal::TemporalKind;
use encoding_rs::Encoding;
use jiff::Span;
use jiff::civil::{DateTime, datetime};

use super::labels::{self, Labels};
use crate::error::Fault;
use crate::limits::Quota;
use crate::sheet::Sheet;

const EPOCH: DateTime = datetime(1960, 1, 1, 0, 0, 0, 0);

/// Older files start with their release, their byte order and a 1.
pub(super) fn is_stata(bytes: &[u8]) -> bool {
    bytes.starts_with(b"<stata_dta>") || matches!(bytes, [102..=115, 1 | 2, 1, ..])
}

/// The library's own message may quote a cell.
fn damaged<E>(_: E) -> Fault {
    "the Stata file is damaged or cut short, or its text needs --encoding".into()
}

pub(super) fn read(
    bytes: &[u8],
    encoding: Option<&'static Encoding>,
    quota: Quota,
) -> Result<Sheet, Fault> {
    let records = || {
        let reader = encoding.into_iter().fold(DtaReader::new(), DtaReader::encoding);
        let mut notes = reader.from_reader(Cursor::new(bytes)).read_header()?.read_schema()?;
        notes.skip_to_end()?;
        notes.into_record_reader()
    };
    // Long strings and labels come after the rows that refer to them.
    let (mut strings, mut sets) = (LongStringTable::for_reading(), ValueLabelTable::new());
    let tail = records().and_then(|mut records| {
        records.skip_to_end()?;
        let mut long_strings = records.into_long_string_reader()?;
        long_strings.read_remaining_into(&mut strings)?;
        long_strings.into_value_label_reader()?.read_remaining_into(&mut sets)
    });
    let mut records = tail.and_then(|()| records()).map_err(damaged)?;

    let (variables, encoding) = (records.schema().variables().to_vec(), records.encoding());
    let kinds = Vec::from_iter(variables.iter().map(|it| TemporalKind::from_format(it.format())));
    let mut sheet = Sheet::new("Stata", "row", quota);
    variables.iter().try_for_each(|variable| sheet.add_column(variable.name()))?;
    while let Some(record) = records.read_record().map_err(damaged)? {
        let (row, mut cells) = (sheet.lines.len() as u64 + 1, Vec::new());
        for ((value, &kind), column) in record.values().iter().zip(&kinds).zip(&mut sheet.columns) {
            column.strings = matches!(value, Value::String(_) | Value::LongStringRef(_));
            column.native = !column.strings;
            let cell = match value {
                Value::Byte(cell) => cell.present().map(|it| it.to_string()),
                Value::Int(cell) => cell.present().map(|it| it.to_string()),
                Value::Long(cell) => cell.present().map(|it| it.to_string()),
                Value::Float(cell) => cell.present().map(|it| it.to_string()),
                Value::Double(cell) => cell.present().map(|it| it.to_string()),
                Value::String(text) => Some(text.to_string()),
                Value::LongStringRef(key) => strings
                    .get(key)
                    .map(|text| encoding.decode(text.data()).0.trim_end_matches('\0').into()),
            };
            let time = kind.zip(cell.as_ref().and_then(|cell| cell.parse().ok()));
            cells.push(
                time.and_then(|(kind, count)| calendar(kind, count)).or(cell).unwrap_or_default(),
            );
        }
        sheet.add_row(row, cells.iter().map(String::as_str))?;
    }
    let labels_of = |variable: &Variable| -> Labels {
        let entries =
            sets.get(variable.value_label_name()).into_iter().flat_map(|set| set.entries());
        entries.map(|entry| (entry.value().to_string(), entry.label().into())).collect()
    };
    labels::apply(&mut sheet, variables.iter().map(labels_of))?;
    Ok(sheet)
}

/// Days, milliseconds and months since 1960. Counts of other periods sort as they are.
fn calendar(kind: TemporalKind, count: f64) -> Option<String> {
    let after = |span: Result<Span, _>| EPOCH.checked_add(span.ok()?).ok();
    let count = count.floor() as i64;
    Some(match kind {
        TemporalKind::Date => after(Span::new().try_days(count))?.date().to_string(),
        TemporalKind::DateTime => after(Span::new().try_milliseconds(count))?.to_string(),
        TemporalKind::Month => after(Span::new().try_months(count))?.strftime("%Y-%m").to_string(),
        _ => return None,
    })
}
