//! Reads a table from a file.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::Fault;
use crate::limits::read_bytes;
use crate::load::load;
use crate::{Loaded, ReadError, ReadOptions, formats, hex, parts};

/// Reads a file in any of the formats, which is told from its bytes and not from its name.
/// A folder holds the parts of a Parquet table, and `-` is standard input.
pub fn read_file(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    let in_file = |fault: Fault| fault.in_file(path);
    let parsed = options.parsed().map_err(|(_, cause)| in_file(cause.into()))?;
    let (sheet, hash) = if path.is_dir() {
        if options.sheet.is_some() {
            return Err(in_file(formats::no_workbook()));
        }
        parts::read(path)?
    } else {
        let bytes = read_bytes(path)?;
        let hash = hex(&Sha256::digest(&bytes));
        (formats::read(bytes, options, parsed).map_err(in_file)?, hash)
    };
    load(path, sheet, hash, options, parsed).map_err(in_file)
}
