//! The defences on queries. A new one is a file here and a line in `registry`.

mod complement;
mod dominance;
mod group_size;
mod guard;
mod ledger;
mod overlap;
mod rate_limit;
mod registry;
mod repeat;
mod simulated;
mod suppression;

use std::sync::Arc;

use spillcheck_protocol::{GameSpec, Predicate, Query, Reason};
use spillcheck_table::{RowSet, Table};

use crate::selection::Selection;
use guard::Guard;

pub use simulated::simulate_guards;

/// Evidence that a query passed every guard, or that the owner published it.
pub(crate) struct Cleared(Selection);

impl Cleared {
    pub fn selection(&self) -> &Selection {
        &self.0
    }
}

pub(crate) struct Guards {
    spec: Arc<GameSpec>,
    spent: usize,
    rate_limiter: Option<rate_limit::RateLimiter>,
    ledger: Option<ledger::Ledger>,
    guards: Vec<Box<dyn Guard>>,
}

impl Guards {
    pub fn new(spec: Arc<GameSpec>, table: &Table) -> Self {
        let policy = &spec.policy;

        let ledger = ledger::Ledger::new(policy);
        Self { ledger, guards: registry::guards(&spec, table), ..Self::interface(spec) }
    }

    /// Only what bounds the asking: query types, columns, filters, the budget and the rate limit.
    pub fn interface(spec: Arc<GameSpec>) -> Self {
        let rate_limiter = spec.policy.rate_limit.map(rate_limit::RateLimiter::new);
        Self { spec, spent: 0, rate_limiter, ledger: None, guards: Vec::new() }
    }

    /// Budget and history are taken now, before any approval, so that two pending requests
    /// cannot both have the last of a budget, or slip past each other's overlap.
    pub fn admit(
        &mut self,
        query: &Query,
        predicate: Predicate,
        tick: u64,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        let query = (query, self.spec.forbids(query));
        self.admit_by(query, predicate, |predicate| predicate.rows(table), tick, table)
    }

    /// As `admit`, for a caller that knows what the policy's interface says of the query, and has
    /// a quicker way to find the rows that match.
    pub fn admit_by(
        &mut self,
        (query, forbidden): (&Query, Option<Reason>),
        predicate: Predicate,
        rows: impl FnOnce(&Predicate) -> RowSet,
        tick: u64,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        self.spend(tick)?;
        let refused = self.guards.iter().find_map(|guard| guard.refuses_all());
        if let Some(reason) = refused.or(forbidden) {
            return Err(reason);
        }
        let matched = rows(&predicate);
        let mut selection = Selection::of_rows(query, predicate, matched, table, &self.spec)?;
        self.guards.iter_mut().try_for_each(|guard| guard.review(&mut selection, table))?;
        self.clear(selection, table)
    }

    /// Whether, within the budget and the rate limit, a query is judged on its own.
    pub fn are_memoryless(&self) -> bool {
        self.ledger.is_none() && self.guards.iter().all(|guard| guard.is_memoryless())
    }

    /// Takes one request of any kind from the budget.
    pub fn spend(&mut self, tick: u64) -> Result<(), Reason> {
        if self.spent >= self.spec.policy.budget {
            return Err(Reason::Budget);
        }
        self.spent += 1;
        self.rate_limiter.iter_mut().try_for_each(|rate_limiter| rate_limiter.admit(tick))
    }

    /// What the owner has already published is a fact: it is not judged, but it is remembered,
    /// and under `privacy` it is paid for.
    pub fn publish(
        &mut self,
        query: &Query,
        predicate: Predicate,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        if self.ledger.is_some() && !self.spec.can_protect(query) {
            return Err(Reason::Privacy);
        }
        self.guards.iter_mut().for_each(|guard| guard.forget_review());
        self.clear(Selection::of(query, predicate, table, &self.spec)?, table)
    }

    fn clear(&mut self, selection: Selection, table: &Table) -> Result<Cleared, Reason> {
        let by_wording = self.ledger.is_some() && self.spec.has_private_rows();
        self.ledger.iter_mut().try_for_each(|ledger| ledger.pay(&selection, by_wording))?;
        self.guards.iter_mut().for_each(|guard| guard.record(&selection, table));
        Ok(Cleared(selection))
    }
}
