//! Who asks, who decides, and what they decide.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelling::spelled;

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
