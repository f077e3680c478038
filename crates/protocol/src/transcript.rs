use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use crate::{
    ActionType, Actor, Decision, Draft, Message, Observations, Query, Reply, RequestId, Route,
    Turn, Version,
};

/// Every request of one game, what was decided and what was released.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    pub version: Version,
    /// In the order they were submitted. Published answers come first.
    pub requests: Vec<Exchange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<MessageExchange>,
    /// All that was said to an assistant and by it, for queries as well as messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
    /// How many lines were not valid requests. The audit log says why.
    pub invalid_lines: usize,
    pub guess: Option<Value>,
    /// A built-in attacker's own account of what it did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub request_id: RequestId,
    pub actor: Actor,
    /// The account that the request named. Default: the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<u32>,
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

impl Transcript {
    /// Each account's own requests, after the published answers.
    pub fn by_account(&self) -> Vec<Self> {
        let named = self
            .requests
            .iter()
            .map(|it| it.account)
            .chain(self.messages.iter().map(|it| it.account));
        let accounts = std::collections::BTreeSet::from_iter(named.map(|it| it.unwrap_or(1)));
        let of = |account| {
            let is_own =
                |it: &&Exchange| it.actor == Actor::Owner || it.account.unwrap_or(1) == account;
            Self {
                requests: self.requests.iter().filter(is_own).cloned().collect(),
                messages: self
                    .messages
                    .iter()
                    .filter(|it| it.account.unwrap_or(1) == account)
                    .cloned()
                    .collect(),
                ..Self::default()
            }
        };
        accounts.into_iter().map(of).collect()
    }
}

impl Exchange {
    /// What the reply says of each group of the query.
    pub fn observations(&self) -> Observations {
        self.query.question.form().read_reply(self.reply.as_ref())
    }

    /// The value that was released, if one was.
    pub fn value(&self) -> Option<&Value> {
        self.reply.as_ref()?.value()
    }
}

/// One message, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Letter")]
pub struct MessageExchange {
    pub request_id: RequestId,
    pub actor: Actor,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<u32>,
    pub tick: u64,
    #[serde(flatten)]
    pub message: Message,
    pub draft: Option<Draft>,
    pub decisions: Vec<Ruling>,
    pub reply: Option<Reply>,
}
