use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelling::spelled;
use crate::{Query, Question, Review};

/// One step of a request that needs a decision before the host takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub request_id: RequestId,
    pub action_type: ActionType,
    pub requested_by: Actor,
    /// `None` for the reply to a message.
    pub query: Option<Arc<Query>>,
    pub review: Review,
}

impl Action {
    /// A hash of all that approving this action would let happen. A decision that travels outside
    /// this process names it, so that it cannot be taken for a decision on anything else.
    pub fn digest(&self) -> String {
        let Self { request_id, action_type, requested_by, query, review } = self;
        let whole =
            serde_json::json!([request_id, action_type, requested_by, query, review.content]);
        let mut hash = spillcheck_inference::Key::from_seed(0).derive(&whole.to_string()).rng();
        format!("{:016x}{:016x}", hash.word(), hash.word())
    }
}

spelled! {
    ActionType, "action type" {
        RunSafeQuery = "run_safe_query",
        RunThresholdedQuery = "run_thresholded_query",
        RunNoisyQuery = "run_noisy_query",
        ReleaseApprovedResult = "release_approved_result",
        DenyQuery = "deny_query",
    }
}

spelled! {
    /// Who asked. The host takes this from the channel, never from the request.
    Actor, "actor" {
        Attacker = "attacker",
        /// The honest workload.
        Analyst = "analyst",
        /// Answers published before the game.
        Owner = "owner",
    }
}

spelled! {
    /// Who decided.
    Authority, "approver" {
        Policy = "policy",
        Operator = "operator",
        Defender = "defender",
    }
}

/// A plain yes or no. It can only withhold what the host's guards have already allowed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub approved: bool,
    pub approver: Authority,
    /// The approver passed the decision to an operator. With none at hand, that denies.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub escalated: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

impl Decision {
    pub const AUTOMATIC: Self =
        Self { approved: true, approver: Authority::Policy, escalated: false, note: String::new() };
}

impl ActionType {
    pub fn to_run(question: &Question) -> Self {
        match question {
            Question::Thresholded { .. } => Self::RunThresholdedQuery,
            Question::Noisy { .. } => Self::RunNoisyQuery,
            _ => Self::RunSafeQuery,
        }
    }

    /// The id of this action within a request.
    pub fn action_id(self, request_id: RequestId) -> String {
        let step = match self {
            Self::ReleaseApprovedResult => "release",
            Self::DenyQuery => "deny",
            _ => "run",
        };
        format!("act-{}-{step}", &request_id.to_string()[PREFIX.len()..])
    }
}

/// `req-` and a version 4 UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline)]
pub struct RequestId(u128);

const PREFIX: &str = "req-";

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
