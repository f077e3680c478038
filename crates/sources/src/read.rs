//! Reads an owner's table.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::Fault;
use crate::limits::{self, MAX_BYTES};
use crate::load::load;
use crate::{Loaded, ReadError, ReadOptions, formats, hex, postgres};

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
        let parsed = options.parsed().map_err(|(_, cause)| cause)?;
        let hash = hex(&Sha256::digest(&bytes));
        load(path, formats::read(file, bytes, options, parsed)?, hash, options, parsed)
    };
    read().map_err(|fault| fault.in_file(path))
}
