//! The real guards and engine without the paperwork, for a search that asks a million times.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Predicate, Query, Rehearsal, Simulator, Terms};
use spillcheck_table::{RowSet, Table, Value};

use crate::execute::Engine;
use crate::guards::Guards;
use crate::validate;

/// Simulates a policy's guards and noise. It has no defender and no operator, and never hurries.
pub struct PolicySimulator(pub Arc<Terms>);

struct Prepared {
    query: Query,
    predicate: Predicate,
    /// The rows that pass the filter's public conditions, which no made-up secret changes.
    public: RowSet,
    private: Predicate,
}

struct Ready<'a> {
    terms: &'a Arc<Terms>,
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
            let (public, private) = parts.into_iter().partition(|part| is_public(part, &self.0));
            let public = Predicate::All(public).within(pool, &RowSet::all(pool.height()));
            Some(Prepared {
                query: query.clone(),
                predicate,
                public,
                private: Predicate::All(private),
            })
        };
        Box::new(Ready { terms: &self.0, queries: queries.iter().map(prepare).collect() })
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
        let mut engine = Engine::new(self.terms.clone(), key);
        let pause = self.terms.policy.rate_limit.map_or(1, |limit| limit.per_ticks);
        // Most queries share a few private conditions, so each is worked out once a world.
        let mut private: Vec<(&Predicate, RowSet)> = Vec::new();
        let mut answers = Vec::with_capacity(scripts.len());
        for script in scripts {
            let (mut guards, mut replies) =
                (Guards::new(self.terms.clone(), world), Vec::with_capacity(script.len()));
            for (&position, turn) in script.iter().zip(1u64..) {
                let Some(Some(prepared)) = self.queries.get(position) else {
                    replies.push(None);
                    continue;
                };
                let known = private
                    .iter()
                    .position(|(predicate, _)| **predicate == prepared.private)
                    .unwrap_or_else(|| {
                        private.push((&prepared.private, prepared.private.rows(world)));
                        private.len() - 1
                    });
                let matched = |_: &Predicate| &prepared.public & &private[known].1;
                let cleared = guards.admit_by(
                    &prepared.query,
                    prepared.predicate.clone(),
                    matched,
                    turn.saturating_mul(pause),
                    world,
                );
                replies.push(cleared.ok().map(|cleared| engine.run(&cleared, world)));
            }
            answers.push(replies);
        }
        answers
    }
}
