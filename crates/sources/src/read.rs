use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};
use spillcheck_table::{Column, Table};

use crate::ReadError;
use crate::typing::{Cells, Mixed};

/// A table, and what a user should know of how it was read.
pub struct Loaded {
    pub table: Table,
    /// SHA-256 of the file.
    pub hash: String,
    /// Columns that are mostly numbers but were read as text.
    pub mixed: Vec<Mixed>,
    pub notes: Vec<String>,
}

/// Reads an owner's CSV file. Columns named in `text` stay text whatever they hold.
pub fn read_table(path: &Path, text: &[String]) -> Result<Loaded, ReadError> {
    let sheet = Sheet::read(path, true)?;
    if sheet.lines.is_empty() {
        return Err(file_error(path, "the table has a header and no rows"));
    }
    let (mut mixed, mut notes) = (Vec::new(), Vec::new());
    if sheet.blank_rows > 0 {
        notes.push(format!("skipped {} rows in which every cell is empty", sheet.blank_rows));
    }
    let typed = |(name, cells): (&String, Cells)| match text.contains(name) {
        true => cells.as_text(name, true),
        false => cells.infer(name, &sheet.lines, &mut mixed, &mut notes),
    };
    let columns = sheet.names.iter().zip(sheet.columns).map(typed).collect();
    let table = assemble(path, columns)?;
    if let (Some(column), Some(line)) = (totalled(&table), sheet.lines.last()) {
        notes.push(format!(
            "line {line} looks like a row of totals: its `{}` is the sum of the rows above. \
             It was read as a person; remove it if it is not one",
            column.name()
        ));
    }
    Ok(Loaded { table, hash: sheet.hash, mixed, notes })
}

/// A column whose last cell is the sum of the rest, as under a spreadsheet.
fn totalled(table: &Table) -> Option<&Column> {
    // Among very few rows, or as a repeat of one other cell, that happens by chance.
    let last = table.height().checked_sub(1).filter(|&above| above >= 4)?;
    table.columns().iter().filter(|column| column.kind().scale().is_some()).find(|column| {
        column.code(last).is_some_and(|total| {
            column.sum(table.live()) - total == total
                && (0..last).all(|row| column.code(row) != Some(total))
        })
    })
}

/// Reads back what `write_csv` wrote, given each column's decimal places or `None` for text.
pub fn read_written(path: &Path, scales: &[Option<u16>]) -> Result<Table, ReadError> {
    let sheet = Sheet::read(path, false)?;
    if sheet.names.len() != scales.len() {
        return Err(file_error(path, "its columns are not the ones that were recorded"));
    }
    let typed = |((name, cells), scale): ((&String, Cells), &Option<u16>)| match scale {
        Some(scale) => cells.as_numbers(name, *scale),
        None => cells.as_text(name, false),
    };
    assemble(path, sheet.names.iter().zip(sheet.columns).zip(scales).map(typed).collect())
}

/// The SHA-256 of a file, in hexadecimal.
pub fn hash_file(path: &Path) -> std::io::Result<String> {
    let mut file = Hashing { inner: std::fs::File::open(path)?, hasher: Sha256::new() };
    std::io::copy(&mut file, &mut std::io::sink())?;
    Ok(hex(&file.hasher.finalize()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn assemble(path: &Path, columns: Vec<Column>) -> Result<Table, ReadError> {
    Table::new(columns).ok_or_else(|| file_error(path, "its columns differ in length"))
}

fn file_error(path: &Path, cause: &str) -> ReadError {
    ReadError::File { path: path.into(), cause: cause.into() }
}

/// A file's cells as text, a column at a time.
#[derive(Default)]
struct Sheet {
    names: Vec<String>,
    columns: Vec<Cells>,
    /// The line on which each row starts.
    lines: Vec<u64>,
    blank_rows: usize,
    hash: String,
}

impl Sheet {
    /// With `tidy`, padding is trimmed and blank rows are skipped.
    fn read(path: &Path, tidy: bool) -> Result<Self, ReadError> {
        let io_error = |source| ReadError::Io { path: path.into(), source };
        let line_error = |line, cause: String| ReadError::Line { path: path.into(), line, cause };
        let bytes = std::fs::read(path).map_err(io_error)?;
        let mut lines = Lines { bytes: &bytes, counted: 0, line: 1 };
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(bytes.as_slice());
        let (mut sheet, mut record) = (Self::default(), csv::StringRecord::new());
        loop {
            let start = reader.position().byte() as usize;
            let line = lines.of_record(start);
            match reader.read_record(&mut record) {
                Ok(true) => {}
                Ok(false) => break,
                Err(_) => return Err(line_error(line, "the text is not UTF-8".into())),
            }
            let end = reader.position().byte() as usize;
            if end == bytes.len() && ends_inside_quotes(&bytes[start..]) {
                return Err(line_error(line, "a quote is opened and never closed".into()));
            }
            let cells = || record.iter().map(|cell| if tidy { cell.trim() } else { cell });
            if tidy && cells().all(str::is_empty) {
                sheet.blank_rows += usize::from(record.len() > 1);
            } else if sheet.names.is_empty() {
                sheet.name_columns(cells()).map_err(|cause| line_error(line, cause))?;
            } else if record.len() != sheet.names.len() {
                let (found, wanted) = (record.len(), sheet.names.len());
                return Err(line_error(
                    line,
                    format!("the row has {found} cells, but the header has {wanted}"),
                ));
            } else {
                sheet.columns.iter_mut().zip(cells()).for_each(|(column, cell)| column.push(cell));
                sheet.lines.push(line);
            }
        }
        if sheet.names.is_empty() {
            return Err(file_error(path, "the file is empty"));
        }
        sheet.hash = hex(&Sha256::digest(&bytes));
        Ok(sheet)
    }

    fn name_columns<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<(), String> {
        let mut seen = HashSet::new();
        for (position, name) in names.enumerate() {
            let name =
                if name.is_empty() { format!("column_{}", position + 1) } else { name.into() };
            if !seen.insert(name.clone()) {
                let first = self.names.iter().position(|earlier| *earlier == name).unwrap_or(0);
                return Err(format!(
                    "columns {} and {} have the same name; rename one",
                    first + 1,
                    position + 1
                ));
            }
            self.names.push(name);
            self.columns.push(Cells::default());
        }
        Ok(())
    }
}

/// The CSV reader lets an unclosed quote swallow the rest of the file as one cell.
fn ends_inside_quotes(record: &[u8]) -> bool {
    let (mut inside, mut may_open) = (false, true);
    for &byte in record {
        (inside, may_open) = match byte {
            b'"' if inside => (false, true),
            b'"' if may_open => (true, false),
            _ => (inside, matches!(byte, b',' | b'\n' | b'\r')),
        };
    }
    inside
}

/// Line numbers as an editor shows them. The CSV reader's own lag behind blank lines and CRLF.
struct Lines<'a> {
    bytes: &'a [u8],
    counted: usize,
    line: u64,
}

impl Lines<'_> {
    fn of_record(&mut self, start: usize) -> u64 {
        let breaks = self.bytes[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let start = (start + breaks.count()).max(self.counted);
        let ends_line = |&at: &usize| match self.bytes[at] {
            b'\r' => self.bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        self.line += (self.counted..start).filter(ends_line).count() as u64;
        self.counted = start;
        self.line
    }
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
