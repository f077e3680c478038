//! Reads an owner's table.

use std::path::Path;

use spillcheck_files::{Loaded, ReadError, ReadOptions, read_file};

use crate::postgres;

/// Reads a file in any of the formats, which is told from its bytes and not from its name.
/// A PostgreSQL connection string names a table there, a folder holds the parts of a Parquet table,
/// and `-` is standard input.
pub fn read_table(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    match path.to_str().filter(|url| postgres::is_connection_string(url)) {
        Some(url) => postgres::read(url, options),
        None => read_file(path, options),
    }
}
