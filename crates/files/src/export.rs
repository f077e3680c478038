//! Reads a table that a database server sends as CSV.

use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::Fault;
use crate::limits::{MAX_BYTES, Quota};
use crate::load::load;
use crate::sheet::Sheet;
use crate::{Loaded, ReadError, ReadOptions, hex};

/// `table` and `server` are what messages call them.
pub fn read_export(
    rows: &mut dyn Read,
    (table, server): (&str, &str),
    options: &ReadOptions,
) -> Result<Loaded, ReadError> {
    let mut reader = csv::Reader::from_reader(rows);
    let cut_short =
        |_| Fault::from("the server stopped before it had sent every row").in_file(server.as_ref());
    let in_table = |fault: Fault| fault.in_file(Path::new(table));
    let names = reader.headers().map_err(cut_short)?.clone();
    let parsed = options.parsed().map_err(|(_, cause)| in_table(cause.into()))?;
    let mut sheet = Sheet::new("database rows", "row", Quota::for_file(MAX_BYTES));
    // There is no file, so the hash is of the names and cells.
    let mut hasher = Sha256::new();
    let mut absorb = |text: &str| {
        hasher.update((text.len() as u64).to_le_bytes());
        hasher.update(text);
    };
    absorb(&names.len().to_string());
    names.iter().for_each(&mut absorb);
    names.iter().try_for_each(|name| sheet.add_column(name)).map_err(in_table)?;
    sheet.columns.iter_mut().for_each(|cells| cells.native = true);
    for (row, line) in reader.records().zip(1..) {
        let row = row.map_err(cut_short)?;
        row.iter().for_each(&mut absorb);
        sheet.add_row(line, row.iter()).map_err(in_table)?;
    }
    load(Path::new(table), sheet, hex(&hasher.finalize()), options, parsed).map_err(in_table)
}
