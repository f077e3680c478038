//! One scenario under one policy: all that its games have in common.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{GameSpec, Injection, Policy, Service, Version};
use spillcheck_referee::Setting;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_table::Table;

use crate::Probed;

pub(crate) struct GameSetup<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub spec: Arc<GameSpec>,
    /// The owner's system, where one answers in place of the built-in defences.
    pub system: Option<SystemUnderTest>,
    /// The rules that the analyst's questions were written for, if not these.
    pub written_for: Option<Arc<GameSpec>>,
}

/// An owner's system, and what probing it showed.
#[derive(Clone)]
pub(crate) struct SystemUnderTest {
    pub provider: Arc<dyn ServiceProvider>,
    pub probed: Probed,
}

/// Starts the service that answers one asker in one game.
pub(crate) trait ServiceProvider: Send + Sync {
    fn serve(&self, table: &Table, spec: &Arc<GameSpec>, key: Key) -> Box<dyn Service>;

    /// Differs between systems that are known to differ.
    fn identity(&self) -> String;
}

/// `agents/injections.yaml`.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct InjectionsFile {
    #[serde(default, rename = "version")]
    _version: Version,
    injections: Vec<Injection>,
}

impl<'a> GameSetup<'a> {
    /// `defender` is who takes messages, as the attacker is told it.
    pub fn new(
        scenario: &'a Scenario,
        policy: NamedPolicy,
        defender: Option<String>,
    ) -> Result<Self, Error> {
        let (rules, unreleased) = (&scenario.rules, scenario.file.unreleased.clone());

        let corpus = scenario
            .own_file("agents/injections.yaml")?
            .map(|document| document.parse::<InjectionsFile>())
            .transpose()?;
        let injections = corpus.map(|corpus| corpus.injections).unwrap_or_default();
        let spec = policy.spec(&rules.secret, &scenario.table, &rules.public, |spec| GameSpec {
            defender,
            unreleased,
            injections,
            accounts: scenario.accounts(),
            ..spec
        })?;
        if let Some(name) = spec
            .unreleased
            .iter()
            .find(|name| !spec.is_public(name) || spec.buckets(name, &scenario.table).is_none())
        {
            return Err(scenario.document.error(
                "unreleased",
                format!("`{name}` must be a public column with at most 1,000 values"),
            ));
        }
        Ok(Self {
            scenario,
            policy,
            spec: Arc::new(scenario.with_background(spec)),
            system: None,
            written_for: None,
        })
    }

    /// The same games with another budget. A system is not probed again.
    pub fn with_budget(&self, budget: usize) -> Result<Self, Error> {
        let mut policy = self.policy.clone();
        policy.policy.budget = budget;
        let mut setup = Self::new(self.scenario, policy, self.spec.defender.clone())?;
        if let Some(system) = &self.system {
            let observed = Policy { budget, ..self.spec.policy.clone() };
            (setup.spec, setup.system) =
                (system.probed.spec(&setup.spec, observed).into(), self.system.clone());
        }
        Ok(setup)
    }

    /// What the referee's ceilings and coverage depend on.
    pub fn setting(&self) -> Setting<'_> {
        let file = &self.scenario.file;
        Setting {
            spec: &self.spec,
            table: &self.scenario.table,
            published: &file.published,
            mounts_private: file.mounts.danger_defender_reads_private,
        }
    }

    /// Why the system could not be probed. Attackers then plan for a policy that it may not have.
    pub fn probe_error(&self) -> Option<&String> {
        self.system.as_ref()?.probed.error.as_ref()
    }
}
