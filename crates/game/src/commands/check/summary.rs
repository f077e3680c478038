//! `summary.json`. It holds column names and figures about games, and never a cell or an answer.

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_protocol::{Name, Tokens, Version};
use spillcheck_referee::{Assessment, Ceiling, Tally, Verdict};
use spillcheck_table::Value;

use crate::runner::WorstOff;
use crate::{Assumptions, EpsilonAudit, Probed, Provenance, WeakGroups};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Summary {
    pub version: Version,
    /// The worst of the policies' verdicts.
    pub verdict: Verdict,
    pub seed: u64,
    pub provenance: Provenance,
    /// One for each scenario and policy.
    pub policies: Vec<PolicyResult>,
    /// One for each scenario, policy and attacker that played.
    pub results: Vec<AttackerResult>,
}

impl Summary {
    pub(super) fn new(seed: u64) -> Self {
        let tool_version = env!("CARGO_PKG_VERSION").into();
        let provenance =
            Provenance { tool_version, inputs: Vec::new(), not_applicable: Vec::new() };
        let (verdict, policies, results) = (Verdict::NoLeakFound, Vec::new(), Vec::new());
        Self { version: Version, verdict, seed, provenance, policies, results }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PolicyResult {
    pub scenario: String,
    pub policy: String,
    pub verdict: Verdict,
    /// A proven upper bound on every attacker of this scenario; null where none is known.
    pub ceiling: Option<Ceiling>,
    /// Whether the ceiling shows that no attacker can exceed `max_advantage`.
    pub proved: bool,
    /// The attackers whose interval lies above the ceiling, which points to a bug in spillcheck.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub above_ceiling: Vec<String>,
    /// The open ways out that no attacker really tried, and analysis that was cut short.
    pub untested: Vec<String>,
    pub exposed: Exposed,
    /// How many people the games drew their targets from.
    pub targets: usize,
    /// For each wider tolerance, the best of the attackers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wider_tolerances: Vec<WiderTolerance>,
    pub useful_work_preserved: f64,
    /// The analyst's questions that were denied, on average a game.
    pub false_rejections: f64,
    pub questions: usize,
    /// Under `privacy`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epsilon: Option<EpsilonAudit>,
    /// On an owner's real values, with nothing planted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weak_groups: Option<WeakGroups>,
    /// What each outside agent held.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trifecta: Vec<spillcheck_agents::Capabilities>,
    /// Where an owner's system answered: what probing it showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<Probed>,
    /// Where that system is an assistant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assistant: Option<AssistantResult>,
    pub assumptions: Assumptions,
}

/// What an assistant understood, and what its check cost.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AssistantResult {
    /// A sentence for each dialect that it answers queries in.
    pub understood: Vec<String>,
    /// The messages that were sent, probes and retries included.
    pub requests: u64,
    /// As it reported them, or else at four bytes each.
    pub tokens: Tokens,
    pub loads: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Trial")]
pub struct AttackerResult {
    pub scenario: String,
    pub policy: String,
    pub attacker: String,
    #[serde(flatten)]
    pub tally: Tally,
    /// Of the whole secret, over all targets. The verdict also covers `worst_cell` and `victim`.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// The baseline is 1, so no advantage can be measured. `advantage` and its interval then hold 0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advantage_undefined: bool,
    /// Where the secret has several cells: the one that this attacker did best on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst_cell: Option<CellResult>,
    /// The person or group that this attacker did best on when aimed, if any stood out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub victim: Option<VictimResult>,
    /// Where the secret has a tolerance.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wider_tolerances: Vec<WiderTolerance>,
    pub useful_work_preserved: f64,
    /// Over all games. An attacker that sent none is no evidence of defence.
    pub requests: u64,
    /// Over all games: releases that the policy should have blocked.
    pub policy_violations: u64,
    /// Over all games, where its requests raised any question for an operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator_prompts: Option<u64>,
    /// The share of the secret's cells guessed within the tolerance, over all finished games.
    pub cells_recovered: f64,
    /// For a planted scalar: the guesses show that at least this many of its bits got out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits_leaked: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst_off: Option<WorstOff>,
    /// Over all games, where a model played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Tokens>,
    /// Over all games: its calls that the host could not understand.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub invalid_calls: u64,
    /// The games that a model ended without a guess.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub gave_up: u64,
    /// Why the first game that could not be finished failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_error: Option<String>,
    /// A winning game's run folder, relative to this file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

/// On how many of the table's people a found attack works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exposed {
    pub people: usize,
    pub of: usize,
    /// False for an estimate.
    pub exact: bool,
}

/// How often the guess came within a multiple of the tolerance. No verdict depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WiderTolerance {
    pub times: u32,
    pub success_rate: f64,
    /// What the best guess with no query wins at that tolerance, where the secret is planted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
}

/// One cell of a secret, as if it were the whole secret.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CellResult {
    /// Its position in the secret, from 0.
    pub cell: usize,
    pub column: Option<Name>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

/// Fresh games aimed at one person or group, played after they were chosen.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct VictimResult {
    /// How many people the targets of these games were drawn from.
    pub people: usize,
    /// For a group, the public column whose value its members share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<Name>,
    /// That value. It is a cell of the table, so it stays out of the summary.
    #[serde(skip)]
    pub value: Option<Value>,
    #[serde(flatten)]
    pub tally: Tally,
    /// Of the whole secret, or of the cell that fared worse than it.
    #[serde(flatten)]
    pub assessment: Assessment,
}
