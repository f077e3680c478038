//! One game, from its draw to its score.

use std::borrow::Cow;
use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Actor, Approver, AutoApprove, Briefing, Channel, DefenderBriefing, Failure, GameSpec, Name,
    Query, Service, Transcript,
};
use spillcheck_referee::{Challenge, ChallengeSampler, Game, Resampler, Usefulness};
use spillcheck_scenario::Error;
use spillcheck_table::{Table, Value};

use super::analyst::Analyst;
use super::driver::{Driver, Journal};
use super::record::Played;
use crate::Record;
use crate::setup::GameSetup;

/// One game, drawn and not yet played.
pub(crate) struct SampledGame<'a> {
    pub setup: &'a GameSetup<'a>,
    pub challenge: Challenge,
    pub seed: u64,
    pub number: u64,
    sampler: Arc<ChallengeSampler>,
    key: Key,
}

/// Those among a table's possible targets that games are aimed at.
#[derive(Clone, PartialEq)]
pub(crate) enum Victims {
    /// These people of the scenario's own table.
    People(Vec<usize>),
    /// Whoever has this place among the likeliest victims of the game's table.
    Likely(usize),
    /// Whoever has this code in this column of the game's table.
    Group(Name, i128),
}

impl Victims {
    pub fn among(&self, sampler: &ChallengeSampler, spec: &GameSpec) -> Cow<'_, [usize]> {
        match self {
            Self::People(people) => people.into(),
            Self::Likely(place) => {
                sampler.likely_victims(spec, place + 1).into_iter().skip(*place).collect()
            }
            Self::Group(column, code) => sampler.people_with(column, *code).into(),
        }
    }
}

type Attack<'a> = &'a dyn Fn(&Briefing, &mut dyn Channel) -> Result<Option<Value>, Failure>;

/// The root of one game's random streams. Every attacker and policy meets the same games.
pub(crate) fn game_key(seed: u64, game: u64) -> Key {
    Key::from_seed(seed).derive("game").numbered(game)
}

impl GameSetup<'_> {
    pub fn sample(&self, seed: u64, number: u64) -> Result<SampledGame<'_>, Failure> {
        self.sample_by(None, seed, number)
    }

    /// `aimed` takes the place of the scenario's sampler, where every game has the same target.
    pub fn sample_by(
        &self,
        aimed: Option<&Arc<ChallengeSampler>>,
        seed: u64,
        number: u64,
    ) -> Result<SampledGame<'_>, Failure> {
        self.sample_among(aimed, None, seed, number)
    }

    /// With `victims`, the first target is one of them.
    pub fn sample_among(
        &self,
        aimed: Option<&Arc<ChallengeSampler>>,
        victims: Option<&Victims>,
        seed: u64,
        number: u64,
    ) -> Result<SampledGame<'_>, Failure> {
        let key = game_key(seed, number);
        let sampler = aimed
            .cloned()
            .map_or_else(|| self.scenario.sampler_for(&mut key.derive("table").rng()), Ok)?;
        let rng = &mut key.derive("secret").rng();
        let challenge = match victims {
            Some(victims) => sampler.sample_among(&victims.among(&sampler, &self.spec), rng),
            None => sampler.sample(rng),
        };
        Ok(SampledGame { setup: self, challenge, seed, number, sampler, key })
    }

    /// The game of a challenge that `sampler` has already drawn.
    pub fn game_of(
        &self,
        sampler: Arc<ChallengeSampler>,
        challenge: Challenge,
        seed: u64,
        number: u64,
    ) -> SampledGame<'_> {
        SampledGame { setup: self, challenge, seed, number, sampler, key: game_key(seed, number) }
    }

    /// The briefing of the first game, to see who can play before anything is written.
    pub fn preview(&self, seed: u64) -> Result<Briefing, Error> {
        let kind = if self.system.is_some() { Error::Unfinished } else { Error::Input };
        let briefing = self.sample(seed, 0).and_then(|game| game.briefing());
        briefing.map_err(|failure| kind(format!("{}: {failure}", self.scenario.document.name)))
    }
}

impl SampledGame<'_> {
    pub fn resampled(self, resampler: &Resampler) -> Self {
        let challenge = resampler.resample(self.challenge, &mut self.key.derive("others").rng());
        Self { challenge, ..self }
    }

    fn host(&self) -> Host {
        attackers_host(&self.challenge.table, &self.setup.spec, self.key)
    }

    /// The system with this game's table. Each `asker` has a ledger and a seed of their own.
    fn service(&self, asker: &str) -> Option<Box<dyn Service>> {
        let (table, spec) = (&self.challenge.table, &self.setup.spec);
        Some(self.setup.system.as_ref()?.provider.serve(table, spec, self.key.derive(asker)))
    }

    pub fn briefing(&self) -> Result<Briefing, Failure> {
        let mut approver = AutoApprove;
        let driver = Driver::new(self.host(), Actor::Attacker, &mut approver, None);
        self.brief(&mut driver.served_by(self.service("attacker")))
    }

    fn brief(&self, driver: &mut Driver) -> Result<Briefing, Failure> {
        driver.publish(&self.setup.scenario.file.published)?;
        Ok(self.sampler.brief(
            &self.challenge,
            self.setup.spec.clone(),
            driver.host.transcript().requests.clone(),
        ))
    }

    pub fn attackers_rng(&self) -> Rng {
        self.key.derive("attacker").rng()
    }

    /// What a defender knows of this game.
    pub fn defender_briefing(&self, reads_private: bool) -> DefenderBriefing {
        let (table, spec) = (&self.challenge.table, self.setup.spec.clone());
        DefenderBriefing {
            unreleased: spillcheck_host::unreleased(table, &spec),
            private: reads_private.then(|| table.clone()),
            terms: spec,
        }
    }

    /// Plays it with `approver` in charge of the defender's and the operator's decisions.
    pub fn play(
        &self,
        attack: Attack,
        approver: &mut dyn Approver,
        journal: Option<&mut dyn Journal>,
    ) -> Played {
        let journal = journal.map(|journal| journal as &mut dyn Journal);
        let mut driver = Driver::new(self.host(), Actor::Attacker, approver, journal)
            .served_by(self.service("attacker"));
        let guess = self.brief(&mut driver).and_then(|briefing| {
            let guess = attack(&briefing, &mut driver)?;
            // A guess that cannot be scored must not pass for a miss.
            let malformed =
                guess.as_ref().and_then(|guess| briefing.terms.secret.decompose(guess).err());
            malformed.map_or(Ok(guess), |error| Err(Failure(error.to_string())))
        });
        let (guess, failure) =
            guess.map_or_else(|failure| (None, Some(failure)), |guess| (guess, None));
        Played { transcript: Transcript { guess, ..driver.into_transcript() }, failure }
    }

    pub fn finished<'b>(&'b self, transcript: &'b Transcript) -> Game<'b> {
        let knowledge = self.setup.scenario.rules.knowledge;
        Game { deal: &self.challenge, terms: &self.setup.spec, knowledge, transcript }
    }

    /// The analyst's queries. They keep to the policy that the owner wrote.
    pub fn workload(&self) -> Vec<Query> {
        let spec = &self.setup.spec;
        let stated = self.setup.written_for.as_ref().or(spec.claimed.as_ref()).unwrap_or(spec);
        self.setup.scenario.workload_for(stated, &mut self.key.derive("workload").rng())
    }

    /// Puts the analyst's workload before `approver`.
    pub fn work(&self, approver: &mut dyn Approver) -> Result<(Usefulness, Transcript), Failure> {
        let scenario = self.setup.scenario;
        let analyst = Analyst {
            published: &scenario.file.published,
            workload: &self.workload(),
            summaries: &scenario.file.summaries,
            tolerance: scenario.utility_tolerance(),
            written_for: self.setup.written_for.as_deref(),
        };
        analyst.work(
            &self.challenge.table,
            &self.setup.spec,
            self.key,
            approver,
            self.service("analyst"),
        )
    }

    pub fn score(&self, Played { transcript, failure }: Played, usefulness: Usefulness) -> Record {
        let score = self.finished(&transcript).score(usefulness, failure.map(|failure| failure.0));
        Record { transcript, score, secret: self.challenge.value(&self.setup.spec.secret) }
    }
}

pub(crate) fn attackers_host(table: &Table, spec: &Arc<GameSpec>, key: Key) -> Host {
    Host::new(table.clone(), spec.clone(), key.derive("host"))
}
