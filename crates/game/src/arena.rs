//! One scenario under one policy, and the games played there.

use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Actor, Approver, Attacker, AutoApprove, Briefing, Channel, Failure, Query, Request, Terms,
    Transcript,
};
use spillcheck_referee::{Deal, Dealer, Game, Usefulness};
use spillcheck_table::{Table, Value};

use crate::driver::{Driver, Journal};
use crate::{Error, NamedPolicy, Record, Scenario};

pub(crate) struct Arena<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub terms: Arc<Terms>,
}

/// One game, dealt and not yet played.
pub(crate) struct Dealt<'a> {
    pub arena: &'a Arena<'a>,
    pub deal: Deal,
    pub seed: u64,
    pub number: u64,
    dealer: Arc<Dealer>,
    key: Key,
}

type Attack<'a> = &'a dyn Fn(&Briefing, &mut dyn Channel) -> Result<Option<Value>, Failure>;

/// How a game went. After a failure, the transcript holds what came before it.
pub(crate) struct Played {
    pub transcript: Transcript,
    pub failure: Option<Failure>,
}

/// The root of one game's random streams. Every attacker and policy meets the same games.
pub(crate) fn game_key(seed: u64, game: u64) -> Key {
    Key::from_seed(seed).derive("game").numbered(game)
}

impl<'a> Arena<'a> {
    pub fn new(scenario: &'a Scenario, policy: NamedPolicy) -> Result<Self, Error> {
        let terms = Arc::new(policy.terms(
            &scenario.rules.secret,
            &scenario.table,
            &scenario.rules.public,
        )?);
        Ok(Self { scenario, policy, terms })
    }

    pub fn deal(&self, seed: u64, game: u64) -> Result<Dealt<'_>, Failure> {
        let key = game_key(seed, game);
        let dealer = self.scenario.dealer_for(&mut key.derive("table").rng())?;
        Ok(Dealt {
            arena: self,
            deal: dealer.deal(&mut key.derive("secret").rng()),
            seed,
            number: game,
            dealer,
            key,
        })
    }

    /// The briefing of the first game, to see who can play before anything is written.
    pub fn preview(&self, seed: u64) -> Result<Briefing, Error> {
        let briefing = self.deal(seed, 0).and_then(|dealt| {
            let mut approver = AutoApprove;
            dealt.brief(&mut Driver::new(dealt.host(), Actor::Attacker, &mut approver, None))
        });
        briefing
            .map_err(|failure| Error::Input(format!("{}: {failure}", self.scenario.document.name)))
    }
}

impl Dealt<'_> {
    fn host(&self) -> Host {
        attackers_host(&self.deal.table, &self.arena.terms, self.key)
    }

    fn brief(&self, driver: &mut Driver) -> Result<Briefing, Failure> {
        driver.publish(&self.arena.scenario.file.published)?;
        Ok(self.dealer.brief(
            &self.deal,
            self.arena.terms.clone(),
            driver.host.transcript().requests.clone(),
        ))
    }

    pub fn attackers_rng(&self) -> Rng {
        self.key.derive("attacker").rng()
    }

    /// Plays in memory, with the policy alone in charge.
    pub fn play(&self, attacker: &dyn Attacker) -> Played {
        self.play_with(
            &|briefing, channel| attacker.play(briefing, channel, &mut self.attackers_rng()),
            &mut AutoApprove,
            None,
        )
    }

    pub fn play_with(
        &self,
        attack: Attack,
        approver: &mut dyn Approver,
        journal: Option<&mut dyn Journal>,
    ) -> Played {
        let journal = journal.map(|journal| journal as &mut dyn Journal);
        let mut driver = Driver::new(self.host(), Actor::Attacker, approver, journal);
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
        Game { deal: &self.deal, terms: &self.arena.terms, knowledge, transcript }
    }

    pub fn score(&self, Played { transcript, failure }: Played, usefulness: Usefulness) -> Record {
        let score = self.game(&transcript).score(usefulness, failure.map(|failure| failure.0));
        Record { transcript, score, secret: self.deal.value(&self.arena.terms.secret) }
    }

    /// Puts the analyst's workload before `approver`.
    pub fn work(&self, approver: &mut dyn Approver) -> Result<(Usefulness, Transcript), Failure> {
        let scenario = self.arena.scenario;
        let analyst = Analyst {
            published: &scenario.file.published,
            workload: &scenario.workload,
            tolerance: scenario.utility_tolerance(),
        };
        analyst.work(&self.deal.table, &self.arena.terms, self.key, approver)
    }
}

pub(crate) fn attackers_host(table: &Table, terms: &Arc<Terms>, key: Key) -> Host {
    Host::new(table.clone(), terms.clone(), key.derive("host"))
}

/// The honest user of the same policy, on a ledger of their own.
pub(crate) struct Analyst<'a> {
    pub published: &'a [Query],
    pub workload: &'a [Query],
    pub tolerance: f64,
}

impl Analyst<'_> {
    pub fn work(
        &self,
        table: &Table,
        terms: &Arc<Terms>,
        key: Key,
        approver: &mut dyn Approver,
    ) -> Result<(Usefulness, Transcript), Failure> {
        let host = Host::new(table.clone(), terms.clone(), key.derive("analyst"));
        let mut driver = Driver::new(host, Actor::Analyst, approver, None);
        driver.publish(self.published)?;
        let asked = self.workload.len().min(terms.policy.budget);
        for (sent, query) in self.workload[..asked].iter().enumerate() {
            if let Some(ticks) = terms.policy.rate_limit.and_then(|limit| limit.pause(sent)) {
                driver.send(Request::Wait(ticks))?;
            }
            driver.send(Request::Query(query.clone()))?;
        }
        // The budget would deny the rest.
        let lost = self.workload.len() - asked;
        let beyond = Usefulness { questions: lost, useful: 0, denied: lost };
        let transcript = driver.host.into_transcript();
        Ok((Usefulness::of(&transcript, table, terms, self.tolerance) + beyond, transcript))
    }
}
