//! Reads an owner's table.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};
use spillcheck_table::{Column, Table};

use crate::error::{Fault, Place};
use crate::limits::{self, MAX_BYTES, Room};
use crate::names::{self, counted, listed};
use crate::options::Choices;
use crate::sheet::Sheet;
use crate::{ReadError, ReadOptions, formats, header, postgres, totals, typing};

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

/// Reads a file in any of the formats, which is told from its bytes and not from its name.
/// A PostgreSQL URL names a table there.
pub fn read_table(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    if let Some(url) = path.to_str().filter(|url| postgres::is_url(url)) {
        return postgres::read(url, options);
    }
    let io_error = |source| ReadError::Io { path: path.into(), source };
    let file = File::open(path).map_err(io_error)?;
    let size = file.metadata().map_err(io_error)?.len();
    limits::check_file(size).map_err(|cause| Fault::from(cause).in_file(path))?;
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size to check beforehand.
    (&file).take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(io_error)?;
    let read = || {
        limits::check_file(bytes.len() as u64)?;
        let choices = options.choices().map_err(|(_, cause)| cause)?;
        let hash = hex(&Sha256::digest(&bytes));
        load(path, formats::read(file, bytes, options, choices)?, hash, options, choices)
    };
    read().map_err(|fault| fault.in_file(path))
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
        let choices = options.choices().map_err(|(_, cause)| cause)?;
        let mut sheet = Sheet::new("database rows", Place::Row, Room::for_file(MAX_BYTES));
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
        load(origin, sheet, hex(&hasher.finalize()), options, choices)
    };
    read().map_err(|fault| fault.in_file(origin))
}

fn load(
    path: &Path,
    mut sheet: Sheet,
    hash: String,
    options: &ReadOptions,
    choices: Choices,
) -> Result<Loaded, Fault> {
    if sheet.lines.is_empty() {
        return Err("the table has a header and no rows".into());
    }
    sheet.drop_margins();
    if options.header_row.is_none() {
        header::check(&sheet)?;
    }
    names::settle(&mut sheet.names, options.rename_duplicates, &mut sheet.notes)?;
    let typed = typing::columns(&mut sheet, options, choices)?;
    let table = Table::new(typed.columns).ok_or("its columns differ in length")?;
    let mut notes = vec![summary(path, &sheet.form, &table, &typed.dates)];
    notes.append(&mut sheet.notes);
    notes.extend(totals::note(&sheet, &table));
    let doubt =
        |(column, fault): (_, Fault)| Doubt { column, message: fault.in_file(path).to_string() };
    let doubts = typed.doubts.into_iter().map(doubt).collect();
    Ok(Loaded { table, hash, dates: typed.dates, doubts, notes })
}

fn summary(path: &Path, form: &[String], table: &Table, dates: &[String]) -> String {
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
        form.join(", "),
        ["number", "date", "text"].into_iter().filter_map(group).collect::<Vec<_>>().join("; ")
    )
}

/// The SHA-256 of a file, in hexadecimal.
pub fn hash_file(path: &Path) -> std::io::Result<String> {
    let mut file = Hashing { inner: File::open(path)?, hasher: Sha256::new() };
    std::io::copy(&mut file, &mut std::io::sink())?;
    Ok(hex(&file.hasher.finalize()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

struct Hashing<R> {
    inner: R,
    hasher: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..read]);
        Ok(read)
    }
}
