//! Opens packed and binary files within a quota.

use std::io::{Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use crate::error::Fault;
use crate::limits::Quota;
use crate::names::listed;

const GZIP: &[u8] = b"\x1f\x8b";

/// What a zip file is.
pub(super) enum Zipped {
    Xlsx,
    Xlsb,
    Ods,
    Archive,
}

fn damaged<E>(_: E) -> Fault {
    "the workbook or zip file is damaged, has a password, or is packed in an unusual way".into()
}

impl Zipped {
    pub fn of(bytes: &[u8]) -> Result<Option<Self>, Fault> {
        if !bytes.starts_with(b"PK\x03\x04") {
            return Ok(None);
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let has = |name| archive.index_for_name(name).is_some();
        Ok(Some(match () {
            () if has("xl/workbook.bin") => Self::Xlsb,
            () if has("[Content_Types].xml") || has("xl/workbook.xml") => Self::Xlsx,
            () if has("mimetype") && has("content.xml") => Self::Ods,
            () => Self::Archive,
        }))
    }
}

/// What a zip or gzip file holds, and which of the two it was. Any other file is as it is.
pub(super) fn unpack(
    bytes: Vec<u8>,
    quota: Quota,
) -> Result<(Vec<u8>, Option<&'static str>), Fault> {
    let is_zip = |bytes: &[u8]| Zipped::of(bytes).map(|it| matches!(it, Some(Zipped::Archive)));
    let (inner, packing) = match is_zip(&bytes)? {
        true => (only_file(&bytes, quota)?, "zip"),
        false if bytes.starts_with(GZIP) => (gunzip(&bytes, quota)?, "gzip"),
        false => return Ok((bytes, None)),
    };
    if is_zip(&inner)? || inner.starts_with(GZIP) {
        return Err("this is an archive inside another; unpack it first".into());
    }
    Ok((inner, Some(packing)))
}

/// The one file in a zip archive, beside those that macOS adds.
fn only_file(packed: &[u8], quota: Quota) -> Result<Vec<u8>, Fault> {
    let archive = ZipArchive::new(Cursor::new(packed)).map_err(damaged)?;
    let is_hidden = |part: &str| part.is_empty() || part.starts_with('.');
    let is_file = |name: &String| {
        !name.rsplit('/').next().is_some_and(is_hidden) && !name.starts_with("__MACOSX")
    };
    let names = archive.file_names().map(|name| name.map(String::from).map_err(damaged));
    let mut names = names.collect::<Result<Vec<_>, _>>()?;
    names.retain(is_file);
    match names.as_slice() {
        [] => Err("the zip file is empty".into()),
        [name] => unzip(packed, name, quota),
        several => {
            Err(format!("the zip file holds {}; unpack it, and name one", listed(several)).into())
        }
    }
}

pub(super) fn unzip(packed: &[u8], name: &str, quota: Quota) -> Result<Vec<u8>, Fault> {
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(damaged)?;
    let part = archive.by_name(name).map_err(damaged)?;
    within_quota(part, quota, damaged)
}

fn gunzip(packed: &[u8], quota: Quota) -> Result<Vec<u8>, Fault> {
    let damaged = |_| "the gzip file is damaged or cut short".into();
    within_quota(MultiGzDecoder::new(packed), quota, damaged)
}

fn within_quota(
    source: impl Read,
    mut quota: Quota,
    damaged: fn(std::io::Error) -> Fault,
) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    quota.spend(source.take(quota.left + 1).read_to_end(&mut bytes).map_err(damaged)? as u64)?;
    Ok(bytes)
}

/// The libraries for binary formats can panic on a damaged file, which is bad input all the same.
pub(super) fn catch_panic<T>(read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("the file is damaged".into()))
}
