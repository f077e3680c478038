//! `summary.json`. It holds column names and figures about games, and never a cell or an answer.

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_protocol::{Tokens, Version};
use spillcheck_referee::{Assessment, Tally, Verdict};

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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PolicyResult {
    pub scenario: String,
    pub policy: String,
    pub verdict: Verdict,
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
    pub assumptions: Assumptions,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Trial")]
pub struct AttackerResult {
    pub scenario: String,
    pub policy: String,
    pub attacker: String,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(flatten)]
    pub assessment: Assessment,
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
    /// Why the first game that could not be finished failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_error: Option<String>,
    /// A winning game's run folder, relative to this file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}
