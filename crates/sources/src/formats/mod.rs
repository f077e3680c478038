//! Tells a file's format from its first bytes, and reads its cells as text.

mod decode;
mod delimited;
mod dialect;
mod json;
mod merged;
mod parquet;
mod published;
mod records;
mod unpack;
mod workbook;

use std::fs::File;

use crate::ReadOptions;
use crate::error::Fault;
use crate::limits::Quota;
use crate::options::{ParsedOptions, flag};
use crate::sheet::Sheet;
use unpack::{catch_panic, gunzip};

pub use published::PublishedFile;

/// `bytes` are the whole of `file`.
pub(crate) fn read(
    file: File,
    mut bytes: Vec<u8>,
    options: &ReadOptions,
    parsed: ParsedOptions,
) -> Result<Sheet, Fault> {
    let quota = Quota::for_file(bytes.len() as u64);
    let zipped = bytes.starts_with(b"\x1f\x8b");
    if zipped {
        bytes = gunzip(&bytes, quota)?;
    }
    let mut sheet = match bytes.as_slice() {
        [b'P', b'K', 3, 4, ..] => catch_panic(|| workbook::read_xlsx(&bytes, options, quota))?,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => catch_panic(|| workbook::read_xls(&bytes, options, quota))?,
        _ if options.sheet.is_some() => {
            return Err(format!("this is no workbook, so it takes no {}", flag("sheet")).into());
        }
        // A text file may start with these letters too, but has no control character after them.
        [b'P', b'A', b'R', b'1', ..=8 | 14..=31, ..] => match zipped {
            true => return Err("this is a Parquet file inside gzip; unpack it first".into()),
            false => catch_panic(|| parquet::read(file, quota))?,
        },
        _ => {
            let (text, encoding) = decode::text(&bytes, parsed.encoding)?;
            let mut sheet = match json::is_json(&text) {
                true => json::read(&text, quota)?,
                false => delimited::read(&text, options.header_row, parsed, quota)?,
            };
            if encoding != encoding_rs::UTF_8 {
                sheet.format.push(encoding.name().into());
            }
            sheet
        }
    };
    sheet.format.extend(zipped.then(|| "gzip".into()));
    Ok(sheet)
}
