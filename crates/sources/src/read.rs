//! Reads an owner's table.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::limits::open;
use crate::load::load;
use crate::{Loaded, ReadError, ReadOptions, formats, hex, postgres};

/// Reads a file in any of the formats, which is told from its bytes and not from its name.
/// A PostgreSQL URL names a table there.
pub fn read_table(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    if let Some(url) = path.to_str().filter(|url| postgres::is_url(url)) {
        return postgres::read(url, options);
    }
    let (file, bytes) = open(path)?;
    let read = || {
        let parsed = options.parsed().map_err(|(_, cause)| cause)?;
        let hash = hex(&Sha256::digest(&bytes));
        load(path, formats::read(file, bytes, options, parsed)?, hash, options, parsed)
    };
    read().map_err(|fault| fault.in_file(path))
}
