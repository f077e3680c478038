//! Opens packed and binary files within a quota.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;

use crate::error::Fault;
use crate::limits::Quota;

pub(super) fn gunzip(packed: &[u8], mut quota: Quota) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    let unpacked = MultiGzDecoder::new(packed).take(quota.left + 1).read_to_end(&mut bytes);
    quota.spend(unpacked.map_err(|_| "the gzip file is damaged or cut short")? as u64)?;
    Ok(bytes)
}

/// The libraries for binary formats can panic on a damaged file, which is bad input all the same.
pub(super) fn catch_panic<T>(read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("the file is damaged".into()))
}
