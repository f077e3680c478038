//! Turns a sheet of text into a typed table, with notes on how it was read.

use std::path::Path;

use sha2::{Digest, Sha256};
use spillcheck_table::{Column, Table};

use crate::error::{Fault, Place};
use crate::limits::{MAX_BYTES, Quota};
use crate::names::{self, counted, listed};
use crate::options::ParsedOptions;
use crate::sheet::Sheet;
use crate::{ReadError, ReadOptions, header, hex, totals, typing};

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

/// Types rows that come from no file, as a file's are typed. Messages call them `origin`, and the
/// hash is of the names and cells.
pub(crate) fn read_rows(
    origin: &Path,
    names: &[String],
    rows: impl IntoIterator<Item = Vec<Option<String>>>,
    options: &ReadOptions,
) -> Result<Loaded, ReadError> {
    let read = || {
        let parsed = options.parsed().map_err(|(_, cause)| cause)?;
        let mut sheet = Sheet::new("database rows", Place::Row, Quota::for_file(MAX_BYTES));
        let mut hasher = Sha256::new();
        let mut absorb = |text: &str| {
            hasher.update((text.len() as u64).to_le_bytes());
            hasher.update(text);
        };
        absorb(&names.len().to_string());
        names.iter().for_each(|name| absorb(name));
        names.iter().try_for_each(|name| sheet.add_column(name))?;
        sheet.columns.iter_mut().for_each(|cells| cells.native = true);
        for (row, line) in rows.into_iter().zip(1..) {
            if row.len() != names.len() {
                return Err(sheet.fault(line, "the row does not have a cell for each column"));
            }
            let cells = row.iter().map(|cell| cell.as_deref().unwrap_or_default());
            cells.clone().for_each(&mut absorb);
            sheet.add_row(line, cells)?;
        }
        load(origin, sheet, hex(&hasher.finalize()), options, parsed)
    };
    read().map_err(|fault| fault.in_file(origin))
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
