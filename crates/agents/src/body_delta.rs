//! Each request to a model repeats the conversation so far, so the log keeps only what is new.

use serde::{Deserialize, Serialize};

/// A shorter body is logged whole.
const LONG: usize = 16 << 10;

/// A request's body, as a change to the one before it in the same log.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyDelta {
    /// How many bytes are kept from the start of that body.
    pub prefix: usize,
    /// What comes between.
    pub text: String,
    /// How many bytes are kept from its end.
    pub suffix: usize,
}

impl BodyDelta {
    pub(crate) fn between(last: &str, body: &str) -> Option<Self> {
        let shared = |(a, b): (char, char)| (a == b).then(|| a.len_utf8());
        let prefix = last.chars().zip(body.chars()).map_while(shared).sum();
        let ends = last[prefix..].chars().rev().zip(body[prefix..].chars().rev());
        let suffix = ends.map_while(shared).sum();
        let text = body[prefix..body.len() - suffix].into();
        (body.len() > LONG && prefix > 0).then_some(Self { prefix, text, suffix })
    }

    /// The whole body. `None` if this is no change to `last`.
    pub fn applied_to(&self, last: &str) -> Option<String> {
        let end = last.get(last.len().checked_sub(self.suffix)?..)?;
        Some([last.get(..self.prefix)?, &self.text, end].concat())
    }
}
