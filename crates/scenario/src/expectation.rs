use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_referee::Verdict;

/// What a policy's check should come to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// Default: the scenario's own.
    pub policy: Option<String>,
    /// Default: every built-in attacker that applies.
    pub attacker: Option<String>,
    pub verdict: Verdict,
    /// The least share of useful work to preserve.
    pub min_useful: Option<f64>,
}
