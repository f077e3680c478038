//! How large a table may be.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Fault, ReadError};

/// In place of a path.
pub const STANDARD_INPUT: &str = "-";
pub(crate) const MAX_BYTES: u64 = 4_000_000_000;
const MAX_ROWS: usize = 20_000_000;
const MAX_COLUMNS: usize = 16_384;
const MAX_CELL_BYTES: usize = 1 << 20;
/// Any file may unpack to this much. Past it, `MAX_GROWTH` applies.
const FREE_BYTES: u64 = 128_000_000;
const MAX_GROWTH: u64 = 250;

pub(crate) fn check_rows(rows: usize) -> Result<(), String> {
    within(rows <= MAX_ROWS, "the table has more than 20,000,000 rows")
}

pub(crate) fn check_columns(columns: usize) -> Result<(), String> {
    within(columns <= MAX_COLUMNS, "the table has more than 16,384 columns")
}

pub(crate) fn check_cell(bytes: usize) -> Result<(), String> {
    within(bytes <= MAX_CELL_BYTES, "a cell is longer than 1 MiB")
}

pub(crate) fn check_file(bytes: u64) -> Result<(), String> {
    within(bytes <= MAX_BYTES, "the table is larger than 4 GB")
}

/// All the bytes of a file, unless it is too large.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, ReadError> {
    let io_error = |source| ReadError::Io { path: path.into(), source };
    let check = |size| check_file(size).map_err(|cause| Fault::from(cause).in_file(path));
    let (size, source): (_, Box<dyn Read>) = match path == Path::new(STANDARD_INPUT) {
        true => (0, Box::new(std::io::stdin())),
        false => {
            let file = File::open(path).map_err(io_error)?;
            (file.metadata().map_err(io_error)?.len(), Box::new(file))
        }
    };
    check(size)?;
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size to check beforehand.
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(io_error)?;
    check(bytes.len() as u64).map(|()| bytes)
}

fn within(holds: bool, excess: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("{excess}, which is the limit")) }
}

/// The bytes that a file may still unpack to, so that a small one cannot fill the memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quota {
    pub left: u64,
    whole: u64,
}

impl Quota {
    pub fn for_file(bytes: u64) -> Self {
        let whole = bytes.saturating_mul(MAX_GROWTH).clamp(FREE_BYTES, MAX_BYTES);
        Self { left: whole, whole }
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), Fault> {
        self.left = self.left.checked_sub(bytes).ok_or_else(|| match self.whole {
            MAX_BYTES => "the table unpacks to more than 4 GB, which is the limit".into(),
            whole => format!(
                "the file unpacks to more than {} MB, which is the limit for one of its size. \
                 If it is a real table, save it as plain CSV",
                whole / 1_000_000
            ),
        })?;
        Ok(())
    }
}
