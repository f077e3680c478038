//! JSON Lines, or one JSON list of objects, bare or wrapped in an object. Keys are columns, in the order first met.

use std::borrow::Cow;
use std::collections::HashMap;

use spillcheck_table::Value;

use crate::cells::Cells;
use crate::error::Fault;
use crate::limits::Quota;
use crate::sheet::Sheet;

pub(super) fn is_json(text: &str) -> bool {
    // JSON has no comments, but the error should say so, and not speak of a CSV header.
    let mut text = text.trim_start();
    while text.starts_with(['#', '/', '`']) {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    object.is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(text: &str, quota: Quota) -> Result<Sheet, Fault> {
    let (text, mut positions) = (&*without_nan(text), HashMap::new());
    let rows = match text.trim_start().starts_with('[') {
        true => Some(serde_json::from_str(text).map_err(|error| invalid(&error, 0))?),
        // JSON Lines fail here, at their second line.
        false => serde_json::from_str(text).ok().map(wrapped_rows).transpose()?.flatten(),
    };
    if let Some(rows) = rows {
        let mut sheet = Sheet::new("JSON", "row", quota);
        for (row, number) in rows.into_iter().zip(1..) {
            add(&mut sheet, &mut positions, number, row)?;
        }
        return not_nested(sheet);
    }
    let mut sheet = Sheet::new("JSON Lines", "line", quota);
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        for row in serde_json::Deserializer::from_str(line).into_iter() {
            let row = row.map_err(|error| invalid(&error, number - 1))?;
            add(&mut sheet, &mut positions, number, row)?;
        }
    }
    not_nested(sheet)
}

/// The least deep list of objects, as in `{"count": 2, "data": [...]}`.
fn wrapped_rows(wrapper: Value) -> Result<Option<Vec<Value>>, Fault> {
    let mut level = vec![wrapper];
    while !level.is_empty() {
        let mut lists = Vec::new();
        for value in std::mem::take(&mut level) {
            match value {
                Value::Map(entries) => level.extend(entries.into_iter().map(|(_, value)| value)),
                Value::List(rows) if matches!(rows.first(), Some(Value::Map(_))) => {
                    lists.push(rows)
                }
                _ => {}
            }
        }
        match lists.len() {
            0 => {}
            1 => return Ok(lists.pop()),
            several => {
                return Err(format!(
                    "this JSON object holds {several} lists of objects; save only the table's"
                )
                .into());
            }
        }
    }
    Ok(None)
}

/// A whole table in one object would be read as one row, and its keys may be people's names.
fn not_nested(sheet: Sheet) -> Result<Sheet, Fault> {
    let is_nested = |cells: &Cells| cells.get(0).starts_with(['{', '[']);
    if sheet.lines.len() == 1 && sheet.columns.iter().all(is_nested) {
        return Err("this is one JSON object with all its values nested. Save a list of objects, \
                    one for each row; in pandas, that is `orient=\"records\"`"
            .into());
    }
    Ok(sheet)
}

/// Python writes a missing number as a bare `NaN`, which is not JSON.
fn without_nan(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") {
        return text.into();
    }
    let (mut kept, mut quoted) = (String::with_capacity(text.len()), false);
    for piece in text.split_inclusive('"') {
        kept += &if quoted { Cow::from(piece) } else { piece.replace("NaN", "null").into() };
        let backslashes = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        quoted ^= backslashes % 2 == 0;
    }
    kept.into()
}

/// The parser's own message may quote a cell.
fn invalid(error: &serde_json::Error, lines_above: u64) -> Fault {
    let cause = match error.is_data() {
        true => "a key is given twice, or a number is too long",
        false => "this is not valid JSON",
    };
    let line = lines_above + error.line() as u64;
    Fault::at("line", line, format!("{cause}, at character {}", error.column()))
}

fn add(
    sheet: &mut Sheet,
    positions: &mut HashMap<String, usize>,
    line: u64,
    row: Value,
) -> Result<(), Fault> {
    let Value::Map(entries) = row else {
        return Err(sheet.fault(line, "a row must be a JSON object"));
    };
    let mut cells = vec![String::new(); positions.len()];
    for (key, value) in entries {
        if !positions.contains_key(&key) {
            sheet.add_column(&key)?;
            sheet.columns[cells.len()].strings = true;
            positions.insert(key.clone(), cells.len());
            cells.push(String::new());
        }
        let column = positions[&key];
        cells[column] = match value {
            Value::Number(number) => {
                sheet.columns[column].native |= number.scale() > 0;
                sheet.columns[column].strings = false;
                number.to_string()
            }
            other => other.label(),
        };
    }
    sheet.add_row(line, cells.iter().map(String::as_str))
}
