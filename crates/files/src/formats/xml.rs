//! What the readers of a workbook's XML share.

use quick_xml::escape::unescape;
use quick_xml::events::BytesStart;

/// By its name with no prefix.
pub(super) fn attribute(element: &BytesStart, key: &str) -> Option<String> {
    let found =
        element.attributes().flatten().find(|it| it.key.local_name().into_inner() == key)?;
    Some(unescape(&found.value).ok()?.into())
}
