//! What a result was made from.

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use spillcheck_protocol::Name;
use spillcheck_sources::hex;

use crate::setup::GameSetup;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Provenance {
    pub tool_version: String,
    /// One for each scenario and policy.
    pub inputs: Vec<Inputs>,
    /// Attackers that could not play. They are no evidence of defence.
    pub not_applicable: Vec<NotApplicable>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Inputs {
    pub scenario: String,
    pub policy: String,
    /// Of the table's file; null for generated rows.
    pub table_sha256: Option<String>,
    /// Of the policy as JSON, with its defaults filled in.
    pub policy_sha256: String,
    pub rows: usize,
    pub columns: Vec<ColumnRole>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ColumnRole {
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// `secret`, `public`, or `private` for a column that is neither.
    pub role: &'static str,
    /// Whether it says whose row it is.
    pub unit: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NotApplicable {
    pub scenario: String,
    pub policy: String,
    pub attacker: String,
    pub reason: String,
}

impl Inputs {
    pub(crate) fn of(setup: &GameSetup) -> Self {
        let (scenario, spec) = (setup.scenario, &setup.spec);
        let role = |column: &spillcheck_table::Column| ColumnRole {
            name: column.name().clone(),
            kind: column.kind().name(),
            role: match spec.secret.prior(column.name()) {
                Some(_) => "secret",
                None if spec.is_public(column.name()) => "public",
                None => "private",
            },
            unit: scenario.table.people().unit() == Some(column.name()),
        };
        Self {
            scenario: scenario.name.clone(),
            policy: setup.policy.name.clone(),
            table_sha256: scenario.table_hash.clone(),
            policy_sha256: hex(&Sha256::digest(serde_json::json!(spec.stated()).to_string())),
            rows: scenario.table.live().len(),
            columns: scenario.table.columns().iter().map(role).collect(),
        }
    }
}
