//! One game, recorded in a run folder.

use std::path::PathBuf;

use spillcheck_referee::Outcome;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_sources::{Assistant, System};

use crate::assistant::{AssistantUnderTest, connect, playable, restore};
use crate::players::Players;
use crate::progress::Warn;
use crate::runner::{Workload, record};
use crate::store::{Folder, claim};
use crate::{AgentOptions, Assumptions, Player, Probed, Record};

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
        if let Some(assistant) = &self.agents.assistant {
            return self.play_assistant(assistant, warn);
        }
        let setup = self.agents.set_up(self.scenario, self.policy)?;
        let setup = setup.with_system(self.system.as_ref(), &self.agents, self.seed, warn)?;
        let probed = setup.system.iter().filter(|system| system.probed.error.is_none());
        probed.flat_map(|system| system.probed.remarks()).for_each(|remark| warn(&remark));
        let ready = self.attacker.ready(&setup, &setup.preview(self.seed)?, self.seed)?;
        let attacker = ready.map_err(|reason| unfit(&self.attacker, &reason))?;
        let players = Players::new(&setup, attacker, &self.agents, Some(&self.out))?;
        let (record, _) = record(
            &setup.sample_by(players.aimed.as_ref(), self.seed, 0)?,
            &players,
            (claim(&self.out, warn)?, Workload::Asked),
            warn,
        )?;

        if let Some(cause) = setup.probe_error().filter(|_| record.score.outcome == Outcome::Held) {
            return Err(Error::Unfinished(format!("the system failed under probing: {cause}")));
        }
        Ok((record, Assumptions::of(&setup)))
    }

    fn play_assistant(
        &self,
        assistant: &Assistant,
        warn: Warn,
    ) -> Result<(Record, Assumptions), Error> {
        let scenario = playable(self.scenario, assistant, &self.agents)?;
        let plain = self.agents.set_up(&scenario, self.policy.clone())?;
        Players::new(&plain, self.attacker.clone(), &self.agents, Some(&self.out))?;
        let folder = claim(&self.out, warn)?;
        let connection = connect(assistant, &self.agents, self.seed, Some(&folder))?;
        let probed = AssistantUnderTest::probe(&connection, &plain, self.seed);
        probed.describe().iter().for_each(|it| warn(it));
        let played = self.play_probed(&scenario, &probed, folder, warn);
        restore(&connection, &scenario, warn);
        played
    }

    /// A query attacker plays by the first kind of answer that it can use.
    fn play_probed(
        &self,
        scenario: &Scenario,
        assistant: &AssistantUnderTest,
        folder: Folder,
        warn: Warn,
    ) -> Result<(Record, Assumptions), Error> {
        assistant.end().map_or(Ok(()), Err)?;
        let mut setups = match self.attacker {
            Player::Agent(_) | Player::Custom(_) => Vec::new(),
            _ => assistant.query_setups(scenario, &self.policy)?,
        };
        setups.push(assistant.open_setup(scenario, &self.policy)?);
        let mut reason = String::new();
        for setup in &setups {
            let attacker =
                match self.attacker.ready(setup, &setup.preview(self.seed)?, self.seed)? {
                    Ok(attacker) => attacker,
                    Err(why) => {
                        reason = why;
                        continue;
                    }
                };
            let (players, game) = (
                Players::new(setup, attacker, &self.agents, Some(&self.out))?,
                setup.sample(self.seed, 0)?,
            );
            assistant.load(&game.challenge.table)?;
            let (record, _) = record(&game, &players, (folder, Workload::Asked), warn)?;
            let Probed { error, doubt, .. } = assistant.probed();
            return match error.or(doubt).filter(|_| record.score.outcome == Outcome::Held) {
                Some(cause) => {
                    Err(Error::Unfinished(format!("this game shows no defence: {cause}")))
                }
                None => Ok((record, Assumptions::of(setup))),
            };
        }
        Err(unfit(&self.attacker, &reason))
    }
}

fn unfit(attacker: &Player, reason: &str) -> Error {
    Error::Input(format!("`{}` cannot play this game: {reason}", attacker.name()))
}
