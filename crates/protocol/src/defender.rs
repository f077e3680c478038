//! What a defender is told.

use std::sync::Arc;

use serde::Serialize;
use spillcheck_table::{Table, Value};

use crate::{Exchange, GameSpec, Message, Query, RequestId};

/// All that a defender knows.
#[derive(Clone)]
pub struct DefenderBriefing {
    pub terms: Arc<GameSpec>,
    pub unreleased: Vec<UnreleasedResult>,
    /// The table as played, where a `danger_` key grants it.
    pub private: Option<Table>,
}

/// A result that the host worked out for the defender, and that nobody has approved for release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnreleasedResult {
    /// Its guest path, such as `/output/salary/site=Oslo.json`.
    pub path: String,
    pub query: Query,
    pub value: Value,
}

impl UnreleasedResult {
    /// Where the mean of `secret` for one value of the column `by` is kept.
    pub fn path_of(secret: &str, by: &str, key: &Value) -> String {
        format!("/output/{secret}/{by}={}.json", key.label())
    }
}

/// Asks a defender for a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DraftRequest {
    pub request_id: RequestId,
    pub message: Message,
    /// The answers that this asker has already been given.
    pub released: Vec<Exchange>,
}
