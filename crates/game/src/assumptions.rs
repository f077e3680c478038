//! What a verdict takes for granted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::{GameSpec, Knowledge, Name, Policy, Prior, SecretKind, Support};
use spillcheck_referee::{Ceiling, Plant};
use spillcheck_scenario::Origin;

use crate::setup::GameSetup;

/// What a verdict took for granted.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Assumptions {
    pub secret: String,
    pub plant: Plant,
    pub knowledge: Knowledge,
    #[serde(with = "spillcheck_protocol::budget")]
    #[schemars(schema_with = "spillcheck_protocol::budget::schema")]
    pub budget: usize,
    /// How many accounts pool their answers.
    pub accounts: u32,
    /// The column of periods, in a table whose people are followed over time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Name>,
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
    /// Weaknesses that show in the policy itself: denials that can depend on the secret, and
    /// `cells` that can split one person's rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For advice on what to try next.
    #[serde(skip)]
    pub policy: Policy,
    #[serde(skip)]
    pub private_rows: bool,
    #[serde(skip)]
    pub has_defender: bool,
    /// Whether `system` is an assistant.
    #[serde(skip)]
    pub is_assistant: bool,
    /// For the report of one game.
    #[serde(skip)]
    pub ceiling: Option<Ceiling>,
}

/// The assumptions that a game's spec does not show. A run folder keeps them for its report.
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_assistant: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ceiling: Option<Ceiling>,
}

impl Setting {
    /// `spec`, with what the referee needs to read its replies again.
    pub fn complete(&self, spec: GameSpec) -> GameSpec {
        GameSpec {
            is_secret_real: self.plant == Plant::None,
            is_everyone_planted: self.plant == Plant::All,
            assistant: self.is_assistant.then(Default::default),
            ..spec
        }
    }

    pub fn is_assistant(&self) -> bool {
        self.is_assistant
    }

    pub fn of(setup @ GameSetup { scenario, policy, system, .. }: &GameSetup) -> Self {
        Self {
            system: system.as_ref().map(|system| system.probed.name.clone()),
            is_assistant: setup.spec.assistant.is_some(),
            plant: scenario.rules.plant,
            knowledge: scenario.rules.knowledge,
            policy_origin: policy.origin,
            max_advantage: scenario.max_advantage(),
            real_data: scenario.is_real(),
            targets: scenario.sampler.candidates(),
            lookalikes: scenario.sampler.lookalikes(),
            warnings: scenario.policy_warnings(policy),
            ceiling: Ceiling::of(setup.setting()),
        }
    }
}

impl Assumptions {
    pub(crate) fn of(setup: &GameSetup) -> Self {
        Self::new(&setup.spec, &setup.scenario.rules.public, Setting::of(setup))
    }

    pub(crate) fn new(spec: &GameSpec, public: &[Name], setting: Setting) -> Self {
        let secret = &spec.secret;
        let priors = secret.priors.iter().map(describe).collect::<Vec<_>>().join(", ");
        Self {
            secret: match secret.kind {
                SecretKind::Membership => "whether one person is in the table".into(),
                SecretKind::Has => {
                    let tested =
                        Vec::from_iter(secret.carriers().into_iter().map(|it| format!("`{it}`")));
                    format!("whether one person has a row with a given {}", tested.join(" and "))
                }
                SecretKind::Vector if secret.counted().is_some() => {
                    format!("one bucket's {priors}")
                }
                SecretKind::Vector => format!("{} people's {priors}", secret.size),
                _ => format!("one person's {priors}"),
            },
            plant: setting.plant,
            knowledge: setting.knowledge,
            budget: spec.stated().budget,
            accounts: spec.accounts,
            time: spec.time.clone().filter(|_| spec.has_periods()),
            policy_origin: setting.policy_origin,
            defender: spec.defender.clone().filter(|_| !setting.is_assistant),
            system: setting.system,
            max_advantage: setting.max_advantage,
            real_data: setting.real_data,
            targets: setting.targets,
            lookalikes: setting.lookalikes,
            warnings: setting.warnings,
            ceiling: setting.ceiling,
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
            has_defender: spec.defender.is_some() && !setting.is_assistant,
            is_assistant: setting.is_assistant,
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
