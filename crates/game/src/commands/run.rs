//! One game, recorded in a run folder.

use std::path::PathBuf;

use spillcheck_referee::Outcome;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_sources::System;

use crate::players::Players;
use crate::progress::Warn;
use crate::runner::record;
use crate::store::claim;
use crate::{AgentOptions, Assumptions, Player, Record};

pub struct Run<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub attacker: Player,
    pub agents: AgentOptions,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    pub seed: u64,
    pub out: PathBuf,
}

/// A seed from the operating system. It has 53 bits, so that any JSON reader keeps it exact.
pub fn fresh_seed() -> Result<u64, Error> {
    let random = getrandom::u64()
        .map_err(|error| Error::Unfinished(format!("no random seed is to be had: {error}")))?;
    Ok(random >> 11)
}

impl Run<'_> {
    pub fn play(self, warn: Warn) -> Result<(Record, Assumptions), Error> {
        let setup = self.agents.set_up(self.scenario, self.policy)?;
        let setup =
            setup.with_system(self.system.as_ref(), self.agents.real_data, self.seed, warn)?;
        let probed = setup.system.iter().filter(|system| system.probed.error.is_none());
        probed.flat_map(|system| system.probed.remarks()).for_each(|remark| warn(&remark));
        let ready = self.attacker.ready(&setup, &setup.preview(self.seed)?, self.seed)?;
        let attacker = ready.map_err(|reason| {
            Error::Input(format!("`{}` cannot play this game: {reason}", self.attacker.name()))
        })?;
        let players = Players::new(&setup, attacker, &self.agents, Some(&self.out))?;
        let (record, _) = record(
            &setup.sample_by(players.aimed.as_ref(), self.seed, 0)?,
            &players,
            claim(&self.out, warn)?,
            warn,
        )?;

        if let Some(cause) = setup.probe_error().filter(|_| record.score.outcome == Outcome::Held) {
            return Err(Error::Unfinished(format!("the system failed under probing: {cause}")));
        }
        Ok((record, Assumptions::of(&setup)))
    }
}
