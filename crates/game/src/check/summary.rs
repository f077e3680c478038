//! `summary.json`. It holds column names and figures about games, and never a cell or an answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use spillcheck_protocol::{
    GameSpec, Knowledge, Name, Policy, Prior, SecretKind, Support, Tokens, Version,
};
use spillcheck_referee::{Assessment, Plant, Tally, Verdict};
use spillcheck_sources::hex;

use super::worst_off::WorstOff;
use super::{EpsilonAudit, WeakGroups};
use crate::Origin;
use crate::arena::Arena;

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
    pub system: Option<crate::Probed>,
    pub assumptions: Assumptions,
}

/// What a verdict took for granted.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Assumptions {
    pub secret: String,
    pub plant: Plant,
    pub knowledge: Knowledge,
    pub budget: usize,
    pub policy_origin: Origin,
    /// A scripted defender's name, or `agent`. It shares the credit with the policy.
    pub defender: Option<String>,
    /// The owner's system, where one answered in place of the built-in defences.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    pub max_advantage: f64,
    /// Whether the rows are an owner's own.
    pub real_data: bool,
    /// How many people a target is drawn from.
    pub targets: usize,
    /// How many people share a target's public values. Above 1, nobody is unique.
    pub lookalikes: usize,
    /// Public columns that filters may not use. A target may be unique only because of them.
    pub unfilterable: Vec<Name>,
    /// How many cells the secret has, and the share of them that a guess with no answer gets.
    pub cells: usize,
    pub cell_baseline: f64,
    /// For advice on what to try next.
    #[serde(skip)]
    pub policy: Policy,
    #[serde(skip)]
    pub private_rows: bool,
    #[serde(skip)]
    pub has_defender: bool,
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

impl Inputs {
    pub(crate) fn of(arena: &Arena) -> Self {
        let (scenario, spec) = (arena.scenario, &arena.spec);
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
            policy: arena.policy.name.clone(),
            table_sha256: scenario.table_hash.clone(),
            policy_sha256: hex(&Sha256::digest(serde_json::json!(spec.stated()).to_string())),
            rows: scenario.table.live().len(),
            columns: scenario.table.columns().iter().map(role).collect(),
        }
    }
}

/// The assumptions that a game's terms do not show. A run folder keeps them for its report.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setting {
    plant: Plant,
    knowledge: Knowledge,
    policy_origin: Origin,
    max_advantage: f64,
    real_data: bool,
    targets: usize,
    lookalikes: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    system: Option<String>,
}

impl Setting {
    pub fn of(Arena { scenario, policy, facing, .. }: &Arena) -> Self {
        Self {
            system: facing.as_ref().map(|facing| facing.probed.name.clone()),
            plant: scenario.rules.plant,
            knowledge: scenario.rules.knowledge,
            policy_origin: policy.origin,
            max_advantage: scenario.max_advantage(),
            real_data: scenario.is_real(),
            targets: scenario.sampler.candidates(),
            lookalikes: scenario.sampler.lookalikes(),
        }
    }
}

impl Assumptions {
    pub(crate) fn of(arena: &Arena) -> Self {
        Self::new(&arena.spec, &arena.scenario.rules.public, Setting::of(arena))
    }

    pub(crate) fn new(spec: &GameSpec, public: &[Name], setting: Setting) -> Self {
        let secret = &spec.secret;
        let priors = secret.priors.iter().map(describe).collect::<Vec<_>>().join(", ");
        Self {
            secret: match secret.kind {
                SecretKind::Membership => "whether one person is in the table".into(),
                SecretKind::Vector if secret.bucket.is_some() => format!("one bucket's {priors}"),
                SecretKind::Vector => format!("{} people's {priors}", secret.size),
                _ => format!("one person's {priors}"),
            },
            plant: setting.plant,
            knowledge: setting.knowledge,
            budget: spec.policy.budget,
            policy_origin: setting.policy_origin,
            defender: spec.defender.clone(),
            system: setting.system,
            max_advantage: setting.max_advantage,
            real_data: setting.real_data,
            targets: setting.targets,
            lookalikes: setting.lookalikes,
            unfilterable: public
                .iter()
                .filter(|name| !spec.filter_fields().contains(name))
                .cloned()
                .collect(),
            cells: secret.cells().count(),
            cell_baseline: secret.priors.iter().map(Prior::chance).sum::<f64>()
                / secret.priors.len() as f64,
            private_rows: spec.secret.is_head_count()
                || spec.filter_fields().iter().any(|name| !spec.is_public(name)),
            policy: spec.stated().clone(),
            has_defender: spec.defender.is_some(),
        }
    }
}

/// Listed values are cells of the table, and so may the ends of a range be. Neither is named.
fn describe(prior: &Prior) -> String {
    let name = prior.column.as_ref().map_or("count".into(), |name| format!("`{name}`"));
    match &prior.support {
        Support::Listed(codes) => format!("{name} (one of {} values)", codes.len()),
        Support::Range(..) if prior.reach() == 0 => format!("{name} (exactly)"),
        Support::Range(low, high) => {
            let share =
                prior.tolerance.steps(prior.kind.scale().unwrap_or(0)) / (high - low) as f64;
            format!("{name} (to within {}% of its range)", (share * 1e5).round() / 1e3)
        }
    }
}
