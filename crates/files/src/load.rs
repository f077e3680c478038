//! Turns a sheet of text into a typed table, with notes on how it was read.

use std::path::Path;

use spillcheck_table::{Column, Table};

use crate::error::Fault;
use crate::names::{self, counted, listed};
use crate::options::ParsedOptions;
use crate::sheet::Sheet;
use crate::{ReadOptions, header, totals, typing};

/// A table, and what a user should know of how it was read.
pub struct Loaded {
    pub table: Table,
    /// SHA-256 of the file.
    pub hash: String,
    /// The text columns that hold dates, in ISO 8601.
    pub dates: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// The first says what was read. The rest say what was skipped or respelled.
    pub notes: Vec<String>,
}

/// A column that was left as text because its type is unclear. A game must not depend on it.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub column: String,
    /// The place, the cause, and the flag that settles it.
    pub message: String,
}

pub(crate) fn load(
    path: &Path,
    mut sheet: Sheet,
    hash: String,
    options: &ReadOptions,
    parsed: ParsedOptions,
) -> Result<Loaded, Fault> {
    if sheet.lines.is_empty() {
        return Err("the table has a header and no rows".into());
    }
    sheet.drop_margins();
    if options.header_row.is_none() {
        header::check(&sheet)?;
    }
    names::make_distinct(&mut sheet.names, options.rename_duplicates, &mut sheet.notes)?;
    let typed = typing::columns(&mut sheet, options, parsed)?;
    let table = Table::new(typed.columns).ok_or("its columns differ in length")?;
    let mut notes = vec![summary(path, &sheet.format, &table, &typed.dates)];
    notes.append(&mut sheet.notes);
    notes.extend(totals::note(&sheet, &table));
    let doubt =
        |(column, fault): (_, Fault)| Doubt { column, message: fault.in_file(path).to_string() };
    let doubts = typed.doubts.into_iter().map(doubt).collect();
    Ok(Loaded { table, hash, dates: typed.dates, doubts, notes })
}

fn summary(path: &Path, format: &[String], table: &Table, dates: &[String]) -> String {
    let type_of = |column: &Column| match dates.iter().any(|name| **name == **column.name()) {
        true => "date",
        false => column.kind().name(),
    };
    let group = |wanted: &str| {
        let columns = table.columns().iter().filter(|column| type_of(column) == wanted);
        let names: Vec<_> = columns.map(Column::name).collect();
        (!names.is_empty()).then(|| format!("{wanted}: {}", listed(&names)))
    };
    format!(
        "read {} and {} from {} ({}); {}",
        counted(table.height(), "row"),
        counted(table.columns().len(), "column"),
        path.file_name().unwrap_or(path.as_os_str()).display(),
        format.join(", "),
        ["number", "date", "text"].into_iter().filter_map(group).collect::<Vec<_>>().join("; ")
    )
}
