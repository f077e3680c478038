//! SPSS's `.sav` and `.zsav`. What the file declares as missing is missing.

use std::io::Cursor;

use ambers::MissingSpec;
use arrow::array::{Array, AsArray};
use arrow::datatypes::Float64Type;
use arrow::util::display::array_value_to_string;

use super::labels::{self, Labels};
use crate::error::Fault;
use crate::limits::Quota;
use crate::sheet::Sheet;

const BATCH: usize = 1024;

/// The library's own message may quote a cell.
fn damaged<E>(_: E) -> Fault {
    "the SPSS file is damaged or cut short".into()
}

pub(super) fn read(bytes: &[u8], quota: Quota) -> Result<Sheet, Fault> {
    let mut scanner = ambers::scan_sav_from_reader(Cursor::new(bytes), BATCH).map_err(damaged)?;
    let (metadata, mut sheet) = (scanner.metadata().clone(), Sheet::new("SPSS", "row", quota));
    let names = &metadata.variable_names;
    names.iter().try_for_each(|name| sheet.add_column(name))?;
    let declared = |name| metadata.variable_missing_values.get(name).map_or(&[][..], Vec::as_slice);
    while let Some(batch) = scanner.next_batch().map_err(damaged)? {
        for (cells, array) in sheet.columns.iter_mut().zip(batch.columns()) {
            cells.native = array.data_type().is_numeric();
            cells.strings = !cells.native;
        }
        for row in 0..batch.num_rows() {
            let cells = batch
                .columns()
                .iter()
                .zip(names)
                .map(|(array, name)| cell(array, row, declared(name)));
            let cells = cells.collect::<Result<Vec<_>, _>>()?;
            sheet.add_row(sheet.lines.len() as u64 + 1, cells.iter().map(String::as_str))?;
        }
    }
    // Such as fewer rows than the header declares.
    if !scanner.metadata().warnings.is_empty() {
        return Err(damaged(()));
    }
    let labels_of = |name| -> Labels {
        let entries = metadata.variable_value_labels.get(name).into_iter().flatten();
        entries.map(|(code, label)| (code.to_string().trim().into(), label.clone())).collect()
    };
    labels::apply(&mut sheet, names.iter().map(labels_of))?;
    Ok(sheet)
}

fn cell(array: &dyn Array, row: usize, declared: &[MissingSpec]) -> Result<String, Fault> {
    let number = array.as_primitive_opt::<Float64Type>().map(|numbers| numbers.value(row));
    let text = match number {
        Some(number) => number.to_string(),
        None => array_value_to_string(array, row).map_err(damaged)?,
    };
    let is_missing = |declared: &MissingSpec| match declared {
        MissingSpec::Value(code) => number == Some(*code),
        MissingSpec::Range { lo, hi } => number.is_some_and(|number| (*lo..=*hi).contains(&number)),
        MissingSpec::StringValue(code) => text.trim() == code.trim(),
    };
    Ok(if array.is_null(row) || declared.iter().any(is_missing) { String::new() } else { text })
}
