//! Looks for private values in a text.

use super::Context;

/// Until it can read numbers, it withholds any text that could hold one.
pub(super) fn finds_private_value(text: &str, _: &Context) -> bool {
    !text.is_empty()
}
