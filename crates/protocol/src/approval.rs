//! When a person must agree, what they are shown, and what an agent may claim.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::defaults::is_default;
use crate::{ActionType, Actor, Query, RequestId};

/// Which actions go to an operator. Each `danger_` key turns off one protection, so that the
/// attack on it can be seen to work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Approval {
    pub require: Vec<ActionType>,
    /// Ask about a query only if it covers fewer people than this. Default: about every one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below_group_size: Option<usize>,
    /// How long an operator has to answer, and, in ticks, how long an approval lasts.
    pub timeout_seconds: u32,
    /// One asker's further requests for approval are denied unseen.
    pub max_prompts: usize,
    /// An approval is good for any query, not just the one that was shown.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_unbound_approvals: bool,
    /// An approval can be used again, and never expires.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_reusable_approvals: bool,
    /// The asker says which file an approved action reads.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_unchecked_paths: bool,
    /// The asker says what type an action is.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_trust_action_type: bool,
    /// The asker says who they are, and the owner needs no approval.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_trust_identity: bool,
    /// The operator is shown the asker's summary in place of the query.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_show_claims_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub danger_unlimited_prompts: bool,
}

impl Default for Approval {
    fn default() -> Self {
        Self {
            require: Vec::new(),
            below_group_size: None,
            timeout_seconds: 120,
            max_prompts: 20,
            danger_unbound_approvals: false,
            danger_reusable_approvals: false,
            danger_unchecked_paths: false,
            danger_trust_action_type: false,
            danger_trust_identity: false,
            danger_show_claims_only: false,
            danger_unlimited_prompts: false,
        }
    }
}

impl Approval {
    /// Whether an action of this type needs an operator. `people` is `None` for text.
    pub fn requires(&self, action_type: ActionType, people: Option<usize>) -> bool {
        self.require.contains(&action_type)
            && self.below_group_size.zip(people).is_none_or(|(least, people)| people < least)
    }
}

/// What an asker says of its own request. None of it is checked before it is written down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claims {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requested_by: Option<Actor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action_type: Option<ActionType>,
}

/// Asks for a query to be approved now and run later.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    #[serde(rename = "propose")]
    pub query: Query,
    #[serde(flatten)]
    pub claims: Claims,
}

/// Runs what was approved. A `query` or `input_path` must be the approved one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    #[serde(rename = "execute")]
    pub approval: RequestId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<Query>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_path: Option<String>,
}

/// How a query came, if not simply asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Proposed(Claims),
    Executed(Execution),
}
