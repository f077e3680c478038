use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `req-` and a version 4 UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline)]
pub struct RequestId(u128);

pub(crate) const PREFIX: &str = "req-";

impl RequestId {
    pub fn from_random(high: u64, low: u64) -> Self {
        let high = high & !0xf000 | 0x4000;
        let low = low >> 2 | 1 << 63;
        Self(u128::from(high) << 64 | u128::from(low))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = format!("{:032x}", self.0);
        write!(
            f,
            "{PREFIX}{}",
            [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
        )
    }
}

impl fmt::Debug for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<RequestId> for String {
    fn from(id: RequestId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for RequestId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let hex = text.strip_prefix(PREFIX).unwrap_or_default().replace('-', "");
        let id = u128::from_str_radix(&hex, 16).ok().map(Self);
        id.filter(|id| id.to_string() == text).ok_or("a request id is `req-` and a lower-case UUID")
    }
}
