//! Value labels, which Stata and SPSS keep beside a column of codes.

use std::collections::{HashMap, HashSet};

use crate::error::Fault;
use crate::names::listed;
use crate::sheet::Sheet;

/// The label of each code, by the code's spelling in the sheet.
pub(super) type Labels = HashMap<String, String>;

/// A column is read as its labels if each of its codes has one of its own. Otherwise the codes are
/// amounts, with a remark on a few, and they stay.
pub(super) fn apply(sheet: &mut Sheet, all: impl Iterator<Item = Labels>) -> Result<(), Fault> {
    let (mut replaced, mut kept) = (Vec::new(), Vec::new());
    for (column, labels) in all.enumerate().filter(|(_, labels)| !labels.is_empty()) {
        let codes: HashSet<_> =
            sheet.columns[column].iter().filter(|cell| !cell.is_empty()).collect();
        let used: HashSet<_> = codes
            .iter()
            .filter_map(|&code| labels.get(code))
            .filter(|label| !label.is_empty())
            .collect();
        if used.len() < codes.len() {
            kept.extend((!used.is_empty()).then(|| sheet.names[column].clone()));
            continue;
        }
        let codes = std::mem::take(&mut sheet.columns[column]);
        for (code, row) in codes.iter().zip(1..) {
            sheet.add_cell(row, column, labels.get(code).map_or("", String::as_str))?;
        }
        replaced.push(sheet.names[column].clone());
    }
    if !replaced.is_empty() {
        sheet.notes.push(format!("read {} by value labels, not codes", listed(&replaced)));
    }
    if !kept.is_empty() {
        sheet.notes.push(format!(
            "read {} as codes, since only some have a value label; if those mean no value, name them with --missing-in",
            listed(&kept)
        ));
    }
    Ok(())
}
