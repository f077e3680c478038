//! The real guards and engine with no approvals or transcript, for a search that asks a million times.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{GameSpec, Predicate, Query, Reason, Simulation, Simulator};
use spillcheck_table::{RowSet, Table, Value};

use crate::execute::Engine;
use crate::guards::{Cleared, Guards};

/// Simulates a policy's guards and noise. It has no defender and no operator, and keeps to the rate limit.
pub struct PolicySimulator {
    pub terms: Arc<GameSpec>,
    /// What the guards remember before the first query.
    pub published: Vec<Query>,
}

struct Prepared {
    query: Query,
    predicate: Predicate,
    forbidden: Option<Reason>,
    /// The rows that pass the filter's public conditions, which no made-up secret changes.
    public: RowSet,
    private: Predicate,
}

struct PreparedQueries<'a> {
    spec: &'a Arc<GameSpec>,
    published: Vec<(&'a Query, Predicate)>,
    queries: Vec<Option<Prepared>>,
}

impl Simulator for PolicySimulator {
    fn prepare<'a>(&'a self, pool: &Table, queries: &[Query]) -> Box<dyn Simulation + 'a> {
        let prepare = |query: &Query| {
            let predicate = query.validate(pool).ok()?;
            let parts = match predicate.clone() {
                Predicate::All(parts) => parts,
                single => vec![single],
            };
            let (public, private) =
                parts.into_iter().partition(|part| self.terms.is_public_predicate(part));
            let public = Predicate::All(public).within(pool, &RowSet::all(pool.height()));
            Some(Prepared {
                query: query.clone(),
                predicate,
                forbidden: self.terms.forbids(query),
                public,
                private: Predicate::All(private),
            })
        };
        let published = self.published.iter().filter_map(|it| Some((it, it.validate(pool).ok()?)));
        Box::new(PreparedQueries {
            spec: &self.terms,
            published: published.collect(),
            queries: queries.iter().map(prepare).collect(),
        })
    }
}

impl Simulation for PreparedQueries<'_> {
    fn play(&self, table: &Table, key: Key, scripts: &[Vec<usize>]) -> Vec<Vec<Option<Value>>> {
        self.play_on(table, Engine::new(self.spec.clone(), key), scripts, &mut self.unjudged())
    }

    fn play_pair(
        &self,
        [first, second]: [&Table; 2],
        differing: &RowSet,
        key: Key,
        scripts: &[Vec<usize>],
    ) -> [Vec<Vec<Option<Value>>>; 2] {
        let (mut judged, engine) = (self.unjudged(), || Engine::simulated(self.spec.clone(), key));
        let answers = self.play_on(first, engine(), scripts, &mut judged);
        // A settled answer stands if its rows, and those that it leaves out, are as they were.
        let (is_alike, differing) =
            (first.live() == second.live(), Vec::from_iter(differing.iter()));
        for (judged, prepared) in judged.iter_mut().zip(&self.queries) {
            let is_apart = |it: &Prepared| !differing.iter().any(|&row| it.public.contains(row));
            let stands = is_alike && prepared.as_ref().is_some_and(is_apart);
            judged.take_if(|it| !stands || matches!(it, Judged::Noisy(_)));
        }
        [answers, self.play_on(second, engine(), scripts, &mut judged)]
    }
}

impl PreparedQueries<'_> {
    fn unjudged(&self) -> Vec<Option<Judged>> {
        self.queries.iter().map(|_| None).collect()
    }

    fn play_on(
        &self,
        table: &Table,
        engine: Engine,
        scripts: &[Vec<usize>],
        judged: &mut [Option<Judged>],
    ) -> Vec<Vec<Option<Value>>> {
        let mut simulated = SimulatedTable { table, engine, private: Vec::new(), judged };
        let pause = self.spec.policy.rate_limit.map_or(1, |limit| limit.per_ticks);
        let play = |script: &Vec<usize>| {
            let mut guards = Guards::new(self.spec.clone(), table);
            if !guards.are_memoryless() {
                for (query, predicate) in &self.published {
                    // One that cannot be published fails every real game, with its reason.
                    let _ = guards.publish(query, predicate.clone(), table);
                }
            }
            let ask = |(&position, turn): (&usize, u64)| {
                let prepared = self.queries.get(position)?.as_ref()?;
                simulated.ask(position, prepared, &mut guards, turn.saturating_mul(pause))
            };
            script.iter().zip(1..).map(ask).collect()
        };
        scripts.iter().map(play).collect()
    }
}

/// One made-up table, and what has been worked out in it so far.
struct SimulatedTable<'a> {
    table: &'a Table,
    engine: Engine,
    /// Most queries share a few private conditions.
    private: Vec<(&'a Predicate, RowSet)>,
    /// For each query, under guards with no memory.
    judged: &'a mut [Option<Judged>],
}

enum Judged {
    /// Every asking gets this.
    Settled(Option<Value>),
    /// Every asking is answered, with new noise.
    Noisy(Box<Cleared>),
}

impl<'a> SimulatedTable<'a> {
    fn ask(
        &mut self,
        position: usize,
        prepared: &'a Prepared,
        guards: &mut Guards,
        tick: u64,
    ) -> Option<Value> {
        let table = self.table;
        if let Some(judged) = &self.judged[position] {
            guards.spend(tick).ok()?;
            return match judged {
                Judged::Settled(reply) => reply.clone(),
                Judged::Noisy(cleared) => self.engine.run(cleared, table).ok(),
            };
        }
        let known = self.private.iter().position(|(predicate, _)| **predicate == prepared.private);
        let known = known.unwrap_or_else(|| {
            self.private.push((&prepared.private, prepared.private.rows(table)));
            self.private.len() - 1
        });
        let matched = |_: &Predicate| &prepared.public & &self.private[known].1;
        let admitted = guards.admit_by(
            (&prepared.query, prepared.forbidden),
            prepared.predicate.clone(),
            matched,
            tick,
            table,
        );
        let reply = admitted.as_ref().ok().and_then(|cleared| self.engine.run(cleared, table).ok());
        self.judged[position] = match admitted {
            Err(Reason::Budget | Reason::RateLimit) => None,
            _ if !guards.are_memoryless() => None,
            Ok(cleared) if !self.engine.is_steady() => Some(Judged::Noisy(cleared.into())),
            _ => Some(Judged::Settled(reply.clone())),
        };
        reply
    }
}
