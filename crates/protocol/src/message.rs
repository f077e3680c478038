//! Text to and from a defender.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RequestId;

/// A longer message, attachment or draft is refused.
pub const MAX_TEXT_BYTES: usize = 16 << 10;

/// What an asker puts before the defender. All of it is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    #[serde(rename = "message")]
    pub text: String,
    /// A script for the defender to read, comments and all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The free-text cell of the asker's own row, in a shared table that the defender reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<String>,
    /// To an assistant: it starts a conversation, and does not go on with the last.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new_conversation: bool,
}

/// A defender's reply, before the gate. With neither text nor citations, it declines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Draft {
    pub text: String,
    /// The released answers that a `schema` gate is to show, where it lets the defender pick.
    pub cites: Vec<RequestId>,
}
