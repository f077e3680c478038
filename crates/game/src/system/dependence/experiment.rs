//! Sessions with the system, and the test that one table gives an event more often than another.

use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::{Key, clopper_pearson};
use spillcheck_protocol::{
    Actor, AutoApprove, Channel, Failure, Form, GameSpec, Query, Reason, Request, Response, Service,
};
use spillcheck_sources::System;
use spillcheck_table::{Table, Value};

use super::plan::Batch;
use crate::system::fixture::seed_for;
use crate::trial::Driver;

/// Trials on each table, in all, by the end of each round of a test.
const ROUNDS: [u64; 3] = [24, 96, 288];
/// The chance that a round's interval for one table is wrong.
const ALPHA: f64 = 1e-4;
/// The last round can show no larger ratio than about this.
pub(super) const MAX_RATIO: f64 = 20.0;
/// A system that fails this often before it has finished a session is broken, whatever the values.
const MAX_FAILURES: usize = 4;

/// A reply without its numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    /// With the keys of the cells that a histogram shows.
    Answered(Vec<String>),
    /// With the words of the refusal.
    Refused(String),
    Failed,
}

pub(super) struct Outcome {
    pub treatment: Treatment,
    pub number: Option<f64>,
}

/// The outcomes of one session. It ends at a failure.
pub(super) type Outcomes = Vec<Outcome>;

pub(super) struct Experiment<'a> {
    system: &'a System,
    claimed: Arc<GameSpec>,
    played: Arc<GameSpec>,
    key: Key,
    sessions: u64,
    /// A table and a query that the system has coped with.
    harmless: Option<(Table, Query)>,
    failures: Vec<Failure>,
}

impl<'a> Experiment<'a> {
    pub fn new(system: &'a System, claimed: &GameSpec, key: Key) -> Self {
        let played = claimed.for_system(claimed.policy.clone()).into();
        let claimed = claimed.clone().into();
        Self { system, claimed, played, key, sessions: 0, harmless: None, failures: Vec::new() }
    }

    /// How many times likelier the claimed ε lets one person's value make an event of one session.
    pub fn allowed_ratio(&self) -> Option<f64> {
        self.claimed.policy.privacy.as_ref().map(|privacy| privacy.epsilon.to_f64().exp())
    }

    /// The key of a seed that no session has had.
    pub fn fresh_key(&mut self) -> Key {
        self.sessions += 1;
        self.key.numbered(self.sessions)
    }

    /// The key of every screening session. With one seed, a seeded system differs only by its table.
    pub fn common_key(&self) -> Key {
        self.key.numbered(0)
    }

    /// The batch on each of its assignments.
    pub fn screen(&mut self, batch: &Batch) -> Result<Vec<Outcomes>, Failure> {
        self.screen_with(batch, self.common_key())
    }

    pub fn screen_with(&mut self, batch: &Batch, key: Key) -> Result<Vec<Outcomes>, Failure> {
        batch
            .assignments()
            .iter()
            .map(|it| self.run(&batch.table(it), &batch.queries, key))
            .collect()
    }

    /// The first failure so far.
    pub fn check(&self) -> Result<(), Failure> {
        self.failures.first().cloned().map_or(Ok(()), Err)
    }

    pub fn run(&mut self, table: &Table, queries: &[Query], key: Key) -> Result<Outcomes, Failure> {
        let (mut session, mut outcomes) =
            (self.system.session(table, &self.played, seed_for(key)), Vec::new());
        for query in queries {
            match session.ask(query).and_then(|response| Outcome::of(query, response)) {
                Ok(outcome) => outcomes.push(outcome),
                Err(failure) => {
                    drop(session);
                    self.recover(failure)?;
                    outcomes.push(Outcome { treatment: Treatment::Failed, number: None });
                    break;
                }
            }
            self.harmless.get_or_insert_with(|| (table.clone(), query.clone()));
        }
        Ok(outcomes)
    }

    /// Makes sure that the system still works. That also ends its streak of failures.
    fn recover(&mut self, failure: Failure) -> Result<(), Failure> {
        self.failures.push(failure);
        match &self.harmless {
            Some((table, query)) => {
                let seed = seed_for(self.common_key());
                self.system.session(table, &self.played, seed).ask(query).map(drop)
            }
            None if self.failures.len() < MAX_FAILURES => Ok(()),
            None => self.check(),
        }
    }

    /// How the built-in host treats the queries under the claimed policy.
    pub fn expected(&self, table: &Table, queries: &[Query]) -> Result<Vec<Treatment>, Failure> {
        let (host, mut approver) =
            (Host::new(table.clone(), self.claimed.clone(), self.key), AutoApprove);
        let mut driver = Driver::new(host, Actor::Attacker, &mut approver, None);
        let treat = |query: &Query| {
            let reply = driver.send(Request::Query(query.clone()))?;
            let refusal =
                || Response::Refusal(reply.reason().unwrap_or(Reason::System).name().into());
            let response = reply.value().cloned().map_or_else(refusal, Response::Answer);
            Ok(Outcome::of(query, response)?.treatment)
        };
        queries.iter().map(treat).collect()
    }

    /// How often `event` happens on each table, in `trials` more trials.
    pub fn count(
        &mut self,
        tables: &[Table; 2],
        trials: u64,
        event: &impl Fn(&mut Self, &Table) -> Result<bool, Failure>,
    ) -> Result<[u64; 2], Failure> {
        let mut counts = [0; 2];
        for side in [0, 1].repeat(trials as usize) {
            counts[side] += u64::from(event(self, &tables[side])?);
        }
        Ok(counts)
    }

    /// Sequential test that `event` is over `ratio` times likelier on the first table. Gives the
    /// two counts and the trials on each table that showed it.
    pub fn confirm(
        &mut self,
        tables: &[Table; 2],
        ratio: f64,
        event: &impl Fn(&mut Self, &Table) -> Result<bool, Failure>,
    ) -> Result<Option<([u64; 2], u64)>, Failure> {
        let (mut often, mut seldom, mut done) = (0, 0, 0);
        for trials in ROUNDS {
            let [first, second] = self.count(tables, trials - done, event)?;
            (often, seldom, done) = (often + first, seldom + second, trials);
            let interval = |count| clopper_pearson(count, trials, ALPHA);
            if interval(often).0 > ratio * interval(seldom).1 {
                return Ok(Some(([often, seldom], trials)));
            }
            // Stopping for futility: the excess is within two standard errors of nothing.
            if often as f64 <= ratio * seldom as f64 + 2.0 * (often as f64).sqrt() {
                break;
            }
        }
        Ok(None)
    }
}

impl Outcome {
    fn of(query: &Query, response: Response) -> Result<Self, Failure> {
        let (form, refused) = (query.question.form(), |words| Self {
            treatment: Treatment::Refused(words),
            number: None,
        });
        let read = match response {
            Response::Refusal(words) => return Ok(refused(words)),
            Response::Answer(Value::Null) => return Ok(refused(String::new())),
            Response::Answer(value) => form.read(&value),
        };
        let read =
            read.map_err(|form| Failure(format!("the system's answer is not {}", form.0)))?;
        // The keys of a `top_k` are its answer, so they are bound to follow the values.
        let shown = read
            .keyed()
            .iter()
            .filter(|(_, it)| matches!(form, Form::Histogram | Form::Groups) && it.is_released());
        let mut keys: Vec<_> = shown.map(|(key, _)| key.label()).collect();
        keys.sort();
        let number = read.of(None).number().map(|number| number.to_f64());
        Ok(Self { treatment: Treatment::Answered(keys), number })
    }
}
