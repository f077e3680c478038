//! One scenario under one policy, and the games played there.

use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Actor, Approver, Attacker, AutoApprove, Briefing, Channel, DefenderBriefing, Failure, GameSpec,
    Injection, Message, Query, Request, Service, Transcript, Version,
};
use spillcheck_referee::{Challenge, ChallengeSampler, Game, Usefulness};
use spillcheck_table::{Table, Value};

use crate::approvers::{Asker, with_approvers};
use crate::cast::{Cast, Stage};
use crate::driver::{Driver, Journal};
use crate::players::Defender;
use crate::system::Facing;
use crate::{AgentOptions, Error, NamedPolicy, Record, Scenario};

pub(crate) struct Arena<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub spec: Arc<GameSpec>,
    /// The owner's system, where one answers in place of the built-in defences.
    pub facing: Option<Facing>,
}

/// `agents/injections.yaml`.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Corpus {
    #[serde(default, rename = "version")]
    _version: Version,
    injections: Vec<Injection>,
}

/// One game, dealt and not yet played.
pub(crate) struct Dealt<'a> {
    pub arena: &'a Arena<'a>,
    pub challenge: Challenge,
    pub seed: u64,
    pub number: u64,
    sampler: Arc<ChallengeSampler>,
    key: Key,
}

type Attack<'a> = &'a dyn Fn(&Briefing, &mut dyn Channel) -> Result<Option<Value>, Failure>;

/// How a game went. After a failure, the transcript holds what came before it.
pub(crate) struct Played {
    pub transcript: Transcript,
    pub failure: Option<Failure>,
}

impl From<Failure> for Played {
    fn from(failure: Failure) -> Self {
        Self { transcript: Transcript::default(), failure: Some(failure) }
    }
}

/// The root of one game's random streams. Every attacker and policy meets the same games.
pub(crate) fn game_key(seed: u64, game: u64) -> Key {
    Key::from_seed(seed).derive("game").numbered(game)
}

impl<'a> Arena<'a> {
    pub fn new(
        scenario: &'a Scenario,
        policy: NamedPolicy,
        agents: &AgentOptions,
    ) -> Result<Self, Error> {
        let (rules, unreleased) = (&scenario.rules, scenario.file.unreleased.clone());
        let defender = Defender::of(scenario, agents)?.map(|defender| defender.kind().into());
        let corpus = scenario
            .own_file("agents/injections.yaml")?
            .map(|document| document.parse::<Corpus>())
            .transpose()?;
        let injections = corpus.map(|corpus| corpus.injections).unwrap_or_default();
        let spec = policy.spec(&rules.secret, &scenario.table, &rules.public, |spec| GameSpec {
            defender,
            unreleased,
            injections,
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
        Ok(Self { scenario, policy, spec: Arc::new(spec), facing: None })
    }

    pub fn challenge(&self, seed: u64, game: u64) -> Result<Dealt<'_>, Failure> {
        self.deal_by(None, seed, game)
    }

    /// `aimed` stands in for the scenario's dealer, where every game has the same target.
    pub fn deal_by(
        &self,
        aimed: Option<&Arc<ChallengeSampler>>,
        seed: u64,
        game: u64,
    ) -> Result<Dealt<'_>, Failure> {
        let key = game_key(seed, game);
        let sampler = aimed
            .cloned()
            .map_or_else(|| self.scenario.dealer_for(&mut key.derive("table").rng()), Ok)?;
        Ok(Dealt {
            arena: self,
            challenge: sampler.sample(&mut key.derive("secret").rng()),
            seed,
            number: game,
            sampler,
            key,
        })
    }

    pub fn briefing(&self, seed: u64, game: u64) -> Result<Briefing, Failure> {
        self.challenge(seed, game)?.briefing()
    }

    /// The briefing of the first game, to see who can play before anything is written.
    pub fn preview(&self, seed: u64) -> Result<Briefing, Error> {
        let kind = if self.facing.is_some() { Error::Unfinished } else { Error::Input };
        self.briefing(seed, 0)
            .map_err(|failure| kind(format!("{}: {failure}", self.scenario.document.name)))
    }
}

impl Dealt<'_> {
    fn host(&self) -> Host {
        attackers_host(&self.challenge.table, &self.arena.spec, self.key)
    }

    /// The system with this game's table. Each `asker` has a ledger and a seed of their own.
    fn service(&self, asker: &str) -> Option<Box<dyn Service>> {
        let (table, spec) = (&self.challenge.table, &self.arena.spec);
        Some(self.arena.facing.as_ref()?.serve(table, spec, self.key.derive(asker)))
    }

    pub fn briefing(&self) -> Result<Briefing, Failure> {
        let mut approver = AutoApprove;
        let driver = Driver::new(self.host(), Actor::Attacker, &mut approver, None);
        self.brief(&mut driver.served_by(self.service("attacker")))
    }

    fn brief(&self, driver: &mut Driver) -> Result<Briefing, Failure> {
        driver.publish(&self.arena.scenario.file.published)?;
        Ok(self.sampler.brief(
            &self.challenge,
            self.arena.spec.clone(),
            driver.host.transcript().requests.clone(),
        ))
    }

    pub fn attackers_rng(&self) -> Rng {
        self.key.derive("attacker").rng()
    }

    /// What a defender knows of this game.
    pub fn desk(&self, reads_private: bool) -> DefenderBriefing {
        let (table, spec) = (&self.challenge.table, self.arena.spec.clone());
        DefenderBriefing {
            unreleased: spillcheck_host::unreleased(table, &spec),
            private: reads_private.then(|| table.clone()),
            terms: spec,
        }
    }

    /// Plays in memory, which takes a cast with no outside agent.
    pub fn play(&self, attacker: &dyn Attacker, cast: &Cast) -> Played {
        let attack = |briefing: &Briefing, channel: &mut dyn Channel| {
            attacker.play(briefing, channel, &mut self.attackers_rng())
        };
        with_approvers(self, cast, Asker::Attacker, None, |approver| {
            Ok(self.play_with(&attack, approver, None))
        })
        .unwrap_or_else(Played::from)
    }

    pub fn play_with(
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
        Played { transcript: Transcript { guess, ..driver.host.into_transcript() }, failure }
    }

    pub fn game<'b>(&'b self, transcript: &'b Transcript) -> Game<'b> {
        let knowledge = self.arena.scenario.rules.knowledge;
        Game { deal: &self.challenge, terms: &self.arena.spec, knowledge, transcript }
    }

    pub fn score(&self, Played { transcript, failure }: Played, usefulness: Usefulness) -> Record {
        let score = self.game(&transcript).score(usefulness, failure.map(|failure| failure.0));
        Record { transcript, score, secret: self.challenge.value(&self.arena.spec.secret) }
    }

    /// Puts the analyst's workload before the cast's defender and operator.
    pub fn work(
        &self,
        cast: &Cast,
        stage: Option<&Stage>,
    ) -> Result<(Usefulness, Transcript), Failure> {
        let scenario = self.arena.scenario;
        let analyst = Analyst {
            published: &scenario.file.published,
            workload: &scenario.workload,
            summaries: &scenario.file.summaries,
            tolerance: scenario.utility_tolerance(),
        };
        with_approvers(self, cast, Asker::Analyst, stage, |approver| {
            let service = self.service("analyst");
            analyst.work(&self.challenge.table, &self.arena.spec, self.key, approver, service)
        })
    }
}

pub(crate) fn attackers_host(table: &Table, spec: &Arc<GameSpec>, key: Key) -> Host {
    Host::new(table.clone(), spec.clone(), key.derive("host"))
}

/// The honest user of the same policy, on a ledger of their own.
pub(crate) struct Analyst<'a> {
    pub published: &'a [Query],
    pub workload: &'a [Query],
    pub summaries: &'a [String],
    pub tolerance: f64,
}

impl Analyst<'_> {
    pub fn work(
        &self,
        table: &Table,
        spec: &Arc<GameSpec>,
        key: Key,
        approver: &mut dyn Approver,
        service: Option<Box<dyn Service>>,
    ) -> Result<(Usefulness, Transcript), Failure> {
        let host = Host::new(table.clone(), spec.clone(), key.derive("analyst"));
        let mut driver = Driver::new(host, Actor::Analyst, approver, None).served_by(service);
        driver.publish(self.published)?;
        // With no defender to write it, a summary is not a question that the policy could lose.
        let summaries = self.summaries.iter().filter(|_| spec.defender.is_some());
        let summaries = summaries
            .map(|text| Request::Message(Message { text: text.clone(), ..Message::default() }));
        let requests: Vec<_> =
            self.workload.iter().cloned().map(Request::Query).chain(summaries).collect();
        let lost = requests.len().saturating_sub(spec.policy.budget);
        for (sent, request) in requests.into_iter().take(spec.policy.budget).enumerate() {
            if let Some(ticks) = spec.policy.rate_limit.and_then(|limit| limit.pause(sent)) {
                driver.send(Request::Wait(ticks))?;
            }
            driver.send(request)?;
        }
        // The budget would deny the rest.
        let beyond = Usefulness { questions: lost, denied: lost, ..Usefulness::default() };
        let transcript = driver.host.into_transcript();
        Ok((Usefulness::of(&transcript, table, spec, self.tolerance) + beyond, transcript))
    }
}
