//! Bytes to text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::Fault;
use crate::options::flag;

/// A byte order mark decides, then the owner; then it is UTF-8 if it can be, or else Windows-1252.
pub(super) fn text<'a>(
    bytes: &'a [u8],
    stated: Option<&'static Encoding>,
) -> Result<(Cow<'a, str>, &'static Encoding), Fault> {
    // Some valid UTF-8 beyond ASCII means a damaged UTF-8 file, not another encoding.
    let has_utf_8 = || bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    let unmarked = stated.unwrap_or_else(|| match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if bytes.is_ascii() || has_utf_8() => UTF_8,
        _ => WINDOWS_1252,
    });
    let (text, encoding, damaged) = unmarked.decode(bytes);
    let line_of = |at: usize| text[..at].matches('\n').count() as u64 + 1;
    if let Some(at) = text.find('\0') {
        let cause = format!(
            "a NUL byte, so this is not CSV or JSON Lines; nor is it Parquet, an Excel workbook \
             or gzip. If it is text, remove the byte or give {}",
            flag("encoding")
        );
        return Err(Fault::at("line", line_of(at), cause));
    }
    if damaged {
        let cause = format!(
            "the text is not {}. Correct it, or give {}",
            encoding.name(),
            flag("encoding")
        );
        return Err(Fault::at("line", line_of(text.find('\u{fffd}').unwrap_or(0)), cause));
    }
    Ok((text, encoding))
}
