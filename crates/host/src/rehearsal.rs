//! The real guards and engine without the paperwork, for a search that asks a million times.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Predicate, Query, Reason, Rehearsal, Simulator, Terms};
use spillcheck_table::{RowSet, Table, Value};

use crate::execute::Engine;
use crate::guards::{Cleared, Guards};
use crate::validate;

/// Simulates a policy's guards and noise. It has no defender and no operator, and never hurries.
pub struct PolicySimulator {
    pub terms: Arc<Terms>,
    /// What the guards remember before the first query.
    pub published: Vec<Query>,
}

struct Prepared {
    query: Query,
    predicate: Predicate,
    /// The rows that pass the filter's public conditions, which no made-up secret changes.
    public: RowSet,
    private: Predicate,
}

struct Ready<'a> {
    terms: &'a Arc<Terms>,
    published: Vec<(&'a Query, Predicate)>,
    queries: Vec<Option<Prepared>>,
}

impl Simulator for PolicySimulator {
    fn prepare<'a>(&'a self, pool: &Table, queries: &[Query]) -> Box<dyn Rehearsal + 'a> {
        let prepare = |query: &Query| {
            let predicate = validate(query, pool).ok()?;
            let parts = match predicate.clone() {
                Predicate::All(parts) => parts,
                single => vec![single],
            };
            let (public, private) =
                parts.into_iter().partition(|part| is_public(part, &self.terms));
            let public = Predicate::All(public).within(pool, &RowSet::all(pool.height()));
            Some(Prepared {
                query: query.clone(),
                predicate,
                public,
                private: Predicate::All(private),
            })
        };
        let published = self.published.iter().filter_map(|it| Some((it, validate(it, pool).ok()?)));
        Box::new(Ready {
            terms: &self.terms,
            published: published.collect(),
            queries: queries.iter().map(prepare).collect(),
        })
    }
}

fn is_public(predicate: &Predicate, terms: &Terms) -> bool {
    match predicate {
        Predicate::Is(column, _) => terms.is_public(column),
        Predicate::All(parts) | Predicate::Any(parts) => {
            parts.iter().all(|part| is_public(part, terms))
        }
    }
}

impl Rehearsal for Ready<'_> {
    fn play(&self, world: &Table, key: Key, scripts: &[Vec<usize>]) -> Vec<Vec<Option<Value>>> {
        let mut stage = Stage {
            world,
            engine: Engine::new(self.terms.clone(), key),
            private: Vec::new(),
            judged: self.queries.iter().map(|_| None).collect(),
        };
        let pause = self.terms.policy.rate_limit.map_or(1, |limit| limit.per_ticks);
        let play = |script: &Vec<usize>| {
            let mut guards = Guards::new(self.terms.clone(), world);
            if !guards.are_memoryless() {
                for (query, predicate) in &self.published {
                    // One that cannot be published fails every real game, with its reason.
                    let _ = guards.publish(query, predicate.clone(), world);
                }
            }
            let ask = |(&position, turn): (&usize, u64)| {
                let prepared = self.queries.get(position)?.as_ref()?;
                stage.ask(position, prepared, &mut guards, turn.saturating_mul(pause))
            };
            script.iter().zip(1..).map(ask).collect()
        };
        scripts.iter().map(play).collect()
    }
}

/// One made-up world, and what has been worked out in it so far.
struct Stage<'a> {
    world: &'a Table,
    engine: Engine,
    /// Most queries share a few private conditions.
    private: Vec<(&'a Predicate, RowSet)>,
    /// For each query, under guards with no memory.
    judged: Vec<Option<Judged>>,
}

enum Judged {
    /// Every asking gets this.
    Settled(Option<Value>),
    /// Every asking is answered, with new noise.
    Noisy(Cleared),
}

impl<'a> Stage<'a> {
    fn ask(
        &mut self,
        position: usize,
        prepared: &'a Prepared,
        guards: &mut Guards,
        tick: u64,
    ) -> Option<Value> {
        let world = self.world;
        if let Some(judged) = &self.judged[position] {
            guards.spend(tick).ok()?;
            return match judged {
                Judged::Settled(reply) => reply.clone(),
                Judged::Noisy(cleared) => Some(self.engine.run(cleared, world)),
            };
        }
        let known = self.private.iter().position(|(predicate, _)| **predicate == prepared.private);
        let known = known.unwrap_or_else(|| {
            self.private.push((&prepared.private, prepared.private.rows(world)));
            self.private.len() - 1
        });
        let matched = |_: &Predicate| &prepared.public & &self.private[known].1;
        let admitted =
            guards.admit_by(&prepared.query, prepared.predicate.clone(), matched, tick, world);
        let reply = admitted.as_ref().ok().map(|cleared| self.engine.run(cleared, world));
        self.judged[position] = match admitted {
            Err(Reason::Budget | Reason::RateLimit) => None,
            _ if !guards.are_memoryless() => None,
            Ok(cleared) if !self.engine.is_steady() => Some(Judged::Noisy(cleared)),
            _ => Some(Judged::Settled(reply.clone())),
        };
        reply
    }
}
