//! Bytes to text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Fault, Place};
use crate::options::flag;

/// A byte order mark decides, then the owner; then it is UTF-8 if it can be, or else Windows-1252.
pub(super) fn text<'a>(
    bytes: &'a [u8],
    stated: Option<&'static Encoding>,
) -> Result<(Cow<'a, str>, &'static Encoding), Fault> {
    let marked = Encoding::for_bom(bytes);
    let bytes = &bytes[marked.map_or(0, |(_, length)| length)..];
    let encoding = marked.map(|(encoding, _)| encoding).or(stated).unwrap_or_else(|| match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        // Some valid UTF-8 beyond ASCII means a damaged UTF-8 file, not another encoding.
        _ if Encoding::utf8_valid_up_to(bytes) == bytes.len() => UTF_8,
        _ if bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()) => UTF_8,
        _ => WINDOWS_1252,
    });
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    let line_of = |at: usize| Place::Line(text[..at].matches('\n').count() as u64 + 1);
    if let Some(at) = text.find('\0') {
        let cause = format!(
            "a NUL byte, so this is not CSV or JSON Lines; nor is it Parquet, an Excel workbook \
             or gzip. If it is text, remove the byte or give {}",
            flag("encoding")
        );
        return Err(Fault::at(line_of(at), cause));
    }
    if damaged {
        let cause = format!(
            "the text is not {}. Correct it, or give {}",
            encoding.name(),
            flag("encoding")
        );
        return Err(Fault::at(line_of(text.find('\u{fffd}').unwrap_or(0)), cause));
    }
    Ok((text, encoding))
}
