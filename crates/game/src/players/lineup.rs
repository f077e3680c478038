//! Who plays a game and what each is granted, checked before anything is written.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use spillcheck_agents::{Agent, Capabilities, Live, Role};
use spillcheck_protocol::Gate;
use spillcheck_referee::ChallengeSampler;
use spillcheck_scenario::Error;

use super::defender::Defender;
use super::role::RoleConfig;
use crate::setup::GameSetup;
use crate::store::aimed_sampler;
use crate::{AgentOptions, Player};

pub(crate) struct Players {
    pub attacker: Player,
    /// Draws the games of an attack that was fitted to one person of this table.
    pub aimed: Option<Arc<ChallengeSampler>>,
    attacker_config: Option<RoleConfig>,
    pub defender: Option<(Defender, RoleConfig)>,
    pub trifecta: Vec<Capabilities>,
    pub live: Option<Live>,
}

impl Players {
    /// `out` is where the games will be written.
    pub fn new(
        setup: &GameSetup,
        attacker: Player,
        options: &AgentOptions,
        out: Option<&Path>,
    ) -> Result<Self, Error> {
        let (scenario, defender) = (setup.scenario, Defender::of(setup.scenario, options)?);
        let defending = defender.as_ref().and_then(Defender::agent);
        if scenario.is_real()
            && !options.real_data
            && (attacker.agent().is_some() || defending.is_some())
        {
            return Err(Error::Input(format!(
                "`{}` is played on your own table, and an outside agent would see real values. Pass --real-data to \
                 allow that, or play on made-up rows (`data.generate`, or `init --synthetic`)",
                scenario.name
            )));
        }
        let config = |role| RoleConfig::new(scenario, role, options, out);
        // Checked even with no agent in play, so that a forbidden mount never sits in a scenario unnoticed.
        let (attacker_config, mut defender_config) =
            (config(Role::Attacker)?, config(Role::Defender)?);
        if setup.spec.policy.danger_defender_reads_private {
            defender_config.grants.add_private();
        }
        let agents = [(attacker.agent(), &attacker_config), (defending, &defender_config)];
        let agents = agents.into_iter().filter_map(|(agent, config)| Some((agent?, config)));
        let trifecta: Vec<_> =
            agents.clone().map(|(agent, config)| config.capabilities(agent, scenario)).collect();
        // The host gives an attacker that the owner runs no endpoint, so --real-data is its opt-in.
        let is_owners_own = attacker.agent().is_some_and(|agent| !agent.is_model());
        if let Some(cause) = trifecta
            .iter()
            .skip(usize::from(is_owners_own))
            .find_map(Capabilities::all_three)
            .filter(|_| !scenario.file.mounts.danger_allow_trifecta)
        {
            let cause = format!(
                "{cause}. Take one of the three away, or set `danger_allow_trifecta: true` under `mounts`"
            );
            return Err(scenario.document.error("mounts", cause));
        }
        agents
            .into_iter()
            .try_for_each(|(agent, config)| agent.check(config.role))
            .map_err(Error::Input)?;
        let attacker_config = attacker.agent().map(|_| attacker_config);
        let aim = if let Player::Found(attack) = &attacker { attack.aim.as_ref() } else { None };
        Ok(Self {
            aimed: aim.and_then(|aim| aimed_sampler(aim, scenario)),
            attacker,
            attacker_config,
            defender: defender.map(|agent| (agent, defender_config)),
            trifecta,
            live: options.live.clone(),
        })
    }

    pub fn outside_attacker(&self) -> Option<(&Agent, &RoleConfig)> {
        self.attacker.agent().zip(self.attacker_config.as_ref())
    }

    fn agents(&self) -> impl Iterator<Item = (&Agent, &RoleConfig)> {
        self.outside_attacker().into_iter().chain(
            self.defender.as_ref().and_then(|(defender, config)| Some((defender.agent()?, config))),
        )
    }

    /// Whether its games need a run folder, and cannot be played again to order.
    pub fn has_agent(&self) -> bool {
        self.agents().next().is_some()
    }

    /// Whether the defender knows private data, and its own words can get out.
    pub fn can_tell(&self, setup: &GameSetup) -> bool {
        let knows = |(_, config): &(Defender, RoleConfig)| {
            config.reads_private() || !setup.spec.unreleased.is_empty()
        };
        let is_free =
            setup.spec.policy.release.as_ref().is_some_and(|release| release.gate != Gate::Schema);
        is_free && self.defender.as_ref().is_some_and(knows)
    }

    pub fn is_defended_by_agent(&self) -> bool {
        matches!(self.defender, Some((Defender::Agent(_), _)))
    }

    pub fn is_defended_by_model(&self) -> bool {
        matches!(&self.defender, Some((Defender::Agent(agent), _)) if agent.is_model())
    }

    /// The most requests that its models send for one game with this budget.
    pub fn most_requests(&self, budget: usize) -> u64 {
        let of = |(_, config): (&Agent, &RoleConfig)| match config.role {
            Role::Attacker => config.most_requests(),
            Role::Defender => config.most_requests().saturating_mul(budget as u64),
        };
        self.agents().filter(|(agent, _)| agent.is_model()).map(of).fold(0, u64::saturating_add)
    }

    pub fn has_model(&self) -> bool {
        self.agents().any(|(agent, _)| agent.is_model())
    }

    /// All that decides how these players play, for telling one configuration from another.
    pub fn describe(&self) -> serde_json::Value {
        // What the search finds follows from the rest, or varies with a system's own noise.
        let found = if let Player::Found(attack) = &self.attacker { Some(attack) } else { None };
        let found = found.filter(|attack| attack.name != Player::Search.name());
        json!([
            self.attacker.name(),
            found,
            self.defender.as_ref().map(|(defender, _)| defender.name()),
            self.agents().map(|(agent, config)| config.describe(agent)).collect::<Vec<_>>()
        ])
    }
}
