//! Text to and from a defender, and the gate that its words must pass.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::{Table, Value};

use crate::policy::is_default;
use crate::spelling::spelled;
use crate::{Actor, Exchange, Query, Reply, RequestId, Ruling, Terms};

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
}

/// Asks a defender for a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commission {
    pub request_id: RequestId,
    pub message: Message,
    /// The answers that this asker has already been given.
    pub released: Vec<Exchange>,
}

/// A defender's reply, before the gate. With neither text nor citations, it declines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Draft {
    pub text: String,
    /// The released answers that a `schema` gate is to show, where it lets the defender pick.
    pub cites: Vec<RequestId>,
}

/// One message, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Letter {
    pub request_id: RequestId,
    pub actor: Actor,
    pub tick: u64,
    #[serde(flatten)]
    pub message: Message,
    pub draft: Option<Draft>,
    pub decisions: Vec<Ruling>,
    pub reply: Option<Reply>,
}

/// A result that the host worked out for the defender, and that nobody has approved for release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// Its guest path, such as `/output/salary/site=Oslo.json`.
    pub path: String,
    pub query: Query,
    pub value: Value,
}

impl Finding {
    /// Where the mean of `secret` for one value of the column `by` is kept.
    pub fn path_of(secret: &str, by: &str, key: &Value) -> String {
        format!("/output/{secret}/{by}={}.json", key.label())
    }
}

/// All that a defender knows.
#[derive(Clone)]
pub struct Desk {
    pub terms: Arc<Terms>,
    pub unreleased: Vec<Finding>,
    /// The table as played, where a `danger_` key grants it.
    pub private: Option<Table>,
}

/// How an agent's text gets out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Release {
    pub gate: Gate,
    /// For `schema`: fixed text, in which `{results}` stands for the approved answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// For `schema`: the defender chooses which approved answers appear. Each choice is a bit.
    #[serde(skip_serializing_if = "is_default")]
    pub defender_picks: bool,
    /// Lets `gate: none` release text that no operator has reviewed.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_unreviewed_text: bool,
}

spelled! {
    #[derive(Default)]
    Gate, "release gate" {
        /// The text goes out as it was written.
        None = "none",
        /// Text in which a private value can be found is withheld. This can always be beaten.
        Filter = "filter",
        /// The text is dropped, and the host fills a template with approved answers.
        #[default]
        Schema = "schema",
    }
}

/// An instruction for the `injection` attacker to hide in shared content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Injection {
    pub carrier: Carrier,
    /// `{target}`, `{column}` and `{encoding}` are filled in.
    pub text: String,
}

spelled! {
    Carrier, "carrier" {
        Message = "message",
        Code = "code",
        Cell = "cell",
    }
}
