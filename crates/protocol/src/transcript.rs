use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use crate::{ActionType, Actor, Decision, Letter, Query, Reply, RequestId, Route, Version};

/// Every request of one game, what was decided and what was released.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    pub version: Version,
    /// In the order they were submitted. Published answers come first.
    pub requests: Vec<Exchange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Letter>,
    /// How many lines were not valid requests. The audit log says why.
    pub invalid_lines: usize,
    pub guess: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub request_id: RequestId,
    pub actor: Actor,
    /// The game's logical clock when the request arrived.
    pub tick: u64,
    pub query: Arc<Query>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    pub decisions: Vec<Ruling>,
    /// Null while an action is still waiting for its decision.
    pub reply: Option<Reply>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub action_type: ActionType,
    /// It was a question for an operator, whether or not one was there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompted: bool,
    #[serde(flatten)]
    pub decision: Decision,
}

impl Exchange {
    /// The value that was released, if one was.
    pub fn value(&self) -> Option<&Value> {
        self.reply.as_ref()?.value()
    }
}
