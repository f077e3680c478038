use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use crate::RequestId;
use crate::spelling::spelled;

/// The host's one reply to one request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Reply {
    Answered {
        request_id: RequestId,
        value: Value,
    },
    Denied {
        request_id: RequestId,
        reason: Reason,
    },
    Invalid {
        message: String,
    },
    /// The game's clock after a wait.
    Waited {
        tick: u64,
    },
    /// A proposal may now be executed.
    Approved {
        request_id: RequestId,
    },
    /// The defender's reply to a message.
    #[serde(untagged)]
    Said {
        status: Answered,
        request_id: RequestId,
        text: String,
    },
}

/// A text has the same status as an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answered {
    Answered,
}

spelled! {
    /// The policy key that refused a request, or who did.
    Reason, "reason" {
        QueryTypes = "query_types",
        Columns = "columns",
        FilterFields = "filter_fields",
        FilterOperators = "filter_operators",
        Budget = "budget",
        MinGroupSize = "min_group_size",
        ProtectComplement = "protect_complement",
        Overlap = "overlap",
        Buckets = "buckets",
        Repeat = "repeat",
        RepeatLockout = "repeat_lockout",
        Privacy = "privacy",
        Dominance = "dominance",
        RateLimit = "rate_limit",
        Release = "release",
        Approval = "approval",
        Operator = "operator",
        Defender = "defender",
        /// An owner's system refused, and named no policy key.
        System = "system",
        GroupBy = "group_by",
        MaxFilters = "max_filters",
        FixedQueries = "fixed_queries",
        Merge = "merge",
    }
}

impl Reply {
    pub fn said(request_id: RequestId, text: String) -> Self {
        Self::Said { status: Answered::Answered, request_id, text }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Said { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Answered { value, .. } => Some(value),
            _ => None,
        }
    }

    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Denied { reason, .. } => Some(*reason),
            _ => None,
        }
    }
}
