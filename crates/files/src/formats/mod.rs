//! Tells a file's format from its first bytes, and reads its cells as text.

mod decode;
mod delimited;
mod dialect;
mod json;
mod labels;
mod merged;
mod open_document;
mod parquet;
mod published;
mod records;
mod spss;
mod stata;
mod unpack;
mod unsupported;
mod workbook;
mod xml;

use crate::ReadOptions;
use crate::error::Fault;
use crate::limits::Quota;
use crate::options::{ParsedOptions, flag};
use crate::sheet::Sheet;
use unpack::{Zipped, catch_panic, unpack};

pub use published::PublishedFile;

pub(crate) fn read(
    bytes: Vec<u8>,
    options: &ReadOptions,
    parsed: ParsedOptions,
) -> Result<Sheet, Fault> {
    let quota = Quota::for_file(bytes.len() as u64);
    let (bytes, packing) = unpack(bytes, quota)?;
    let mut sheet = match (Zipped::of(&bytes)?, bytes.as_slice()) {
        (Some(Zipped::Xlsx), _) => catch_panic(|| workbook::read_xlsx(&bytes, options, quota))?,
        (Some(Zipped::Xlsb), _) => catch_panic(|| workbook::read_xlsb(&bytes, options, quota))?,
        (Some(Zipped::Ods), _) => catch_panic(|| workbook::read_ods(&bytes, options, quota))?,
        (_, [0xd0, 0xcf, 0x11, 0xe0, ..]) => {
            catch_panic(|| workbook::read_xls(&bytes, options, quota))?
        }
        _ if options.sheet.is_some() => return Err(no_workbook()),
        // A text file may start with these letters too, but has no control character after them.
        (_, [b'P', b'A', b'R', b'1', ..=8 | 14..=31, ..]) => read_parquet(bytes, quota)?,
        _ if stata::is_stata(&bytes) => {
            catch_panic(|| stata::read(&bytes, parsed.encoding, quota))?
        }
        (_, [b'$', b'F', b'L', b'2' | b'3', ..]) => catch_panic(|| spss::read(&bytes, quota))?,
        _ => {
            unsupported::refuse(&bytes)?;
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
    sheet.format.extend(packing.map(String::from));
    Ok(sheet)
}

pub(crate) fn no_workbook() -> Fault {
    format!("this is no workbook, so it takes no {}", flag("sheet")).into()
}

pub(crate) fn read_parquet(bytes: Vec<u8>, quota: Quota) -> Result<Sheet, Fault> {
    catch_panic(|| parquet::read(bytes.into(), quota))
}
