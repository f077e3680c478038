//! The plain CSV of a run folder.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use spillcheck_table::{Column, Decimal, Kind, Table};

use crate::ReadError;
use crate::cells::Cells;
use crate::error::Fault;
use crate::limits;

/// Writes the rows in play: UTF-8, commas, one header row, and nothing in a missing cell.
pub fn write_csv(table: &Table, out: impl Write) -> io::Result<()> {
    write_rows(table, out, |text| text.into())
}

/// As [`write_csv`], with each name and text cell passed through [`spreadsheet_text`].
pub fn write_spreadsheet_csv(table: &Table, out: impl Write) -> io::Result<()> {
    write_rows(table, out, |text| spreadsheet_text(text).into())
}

/// Whether a spreadsheet might run a name or a text cell.
pub fn holds_formula(table: &Table) -> bool {
    let in_cells = |column: &Column| matches!(column.kind(), Kind::Text { words } if words.iter().any(|word| is_formula(word)));
    table.names().any(is_formula) || table.columns().iter().any(in_cells)
}

type Spell = fn(&str) -> Cow<str>;

/// Rows are put into words on all threads, in chunks of about this many cells, so many at a time.
const CHUNK_CELLS: usize = 1 << 16;
const CHUNKS: usize = 32;

fn write_rows(table: &Table, mut out: impl Write, spell: Spell) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(table.names().map(|name| spell(name).into_owned()))?;
    out.write_all(&header.into_inner().map_err(csv::IntoInnerError::into_error)?)?;
    let rows: Vec<_> = table.live().iter().collect();
    let size = CHUNK_CELLS.div_ceil(table.columns().len().max(1));
    for rows in rows.chunks(size * CHUNKS) {
        let chunks: Vec<_> = rows.par_chunks(size).map(|rows| lines(table, rows, spell)).collect();
        chunks.into_iter().try_for_each(|lines| out.write_all(&lines?))?;
    }
    out.flush()
}

fn lines(table: &Table, rows: &[usize], spell: Spell) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let (mut record, mut digits) = (csv::ByteRecord::new(), itoa::Buffer::new());
    for &row in rows {
        record.clear();
        for column in table.columns() {
            let cell = match (column.code(row), column.kind()) {
                (None, _) => "".into(),
                (Some(code), Kind::Text { words }) => {
                    spell(words.get(code as usize).map_or("", |it| it))
                }
                // Most cells are small whole numbers, which print far quicker as such.
                (Some(code), &Kind::Number { scale }) => match i64::try_from(code) {
                    Ok(whole) if scale == 0 => digits.format(whole).into(),
                    _ => Decimal::new(code, scale).to_string().into(),
                },
            };
            record.push_field(cell.as_bytes());
        }
        writer.write_byte_record(&record)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Reads back what `write_csv` wrote, given each column's decimal places or `None` for text.
/// Nothing is guessed or tidied.
pub fn read_written(path: &Path, scales: &[Option<u16>]) -> Result<Table, ReadError> {
    let io_error = |source| ReadError::Io { path: path.into(), source };
    let file = std::fs::File::open(path).map_err(io_error)?;
    let size = file.metadata().map_err(io_error)?.len();
    let read = || -> Result<Table, Fault> {
        limits::check_file(size)?;
        let changed = |_| "it is not the CSV that was recorded";
        let mut reader = csv::Reader::from_reader(file);
        let names = reader.headers().map_err(changed)?.clone();
        if names.len() != scales.len() {
            return Err("its columns are not the ones that were recorded".into());
        }
        let mut columns: Vec<_> = scales.iter().map(|_| Cells::default()).collect();
        let mut row = csv::StringRecord::new();
        while reader.read_record(&mut row).map_err(changed)? {
            columns.iter_mut().zip(&row).for_each(|(cells, cell)| cells.push(cell));
        }
        let typed = |((name, cells), scale): ((&str, Cells), &Option<u16>)| match *scale {
            Some(scale) => {
                let code = |cell: &str| Some(cell.parse::<Decimal>().ok()?.round_at(scale));
                Column::new(name, Kind::Number { scale }, cells.iter().map(code))
            }
            None => cells.as_text(name, str::is_empty),
        };
        let columns =
            Vec::from_iter(&names).into_par_iter().zip(columns).zip(scales).map(typed).collect();
        Ok(Table::new(columns).ok_or("its columns differ in length")?)
    };
    read().map_err(|fault| fault.in_file(path))
}

/// Guards against CSV injection: an apostrophe stops a spreadsheet from running text as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    if is_formula(text) { format!("'{text}") } else { text.into() }
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}
