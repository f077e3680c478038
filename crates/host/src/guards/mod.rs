//! The defences on queries. A new one is a file here and a line in `Guards::new`.

mod complement;
mod dominance;
mod group_size;
mod ledger;
mod overlap;
mod rate_limit;
mod repeat;
mod suppression;

use std::sync::Arc;

use spillcheck_protocol::{Predicate, Query, Reason, Terms};
use spillcheck_table::{RowSet, Table};

use crate::selection::Selection;

trait Guard: Send {
    /// Refuses whatever is asked, before any guard has looked at the rows.
    fn bars(&self) -> Option<Reason> {
        None
    }

    /// Refuses the query, or withholds some of its groups.
    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason>;

    /// Whether one query always gets the same review, whatever came before it.
    fn is_memoryless(&self) -> bool {
        false
    }

    /// Notes a query that will be answered.
    fn record(&mut self, _selection: &Selection, _table: &Table) {}

    /// Drops what the last review worked out, since its query may not have been answered.
    fn forget_review(&mut self) {}
}

/// Evidence that a query passed every guard, or that the owner published it.
pub(crate) struct Cleared(Selection);

impl Cleared {
    pub fn selection(&self) -> &Selection {
        &self.0
    }
}

pub(crate) struct Guards {
    terms: Arc<Terms>,
    spent: usize,
    pace: Option<rate_limit::Pace>,
    ledger: Option<ledger::Ledger>,
    guards: Vec<Box<dyn Guard>>,
}

impl Guards {
    pub fn new(terms: Arc<Terms>, table: &Table) -> Self {
        let policy = &terms.policy;
        let guards = [
            group_size::guard(policy),
            complement::guard(policy),
            dominance::guard(policy),
            suppression::guard(policy),
            repeat::guard(&terms),
            overlap::guard(&terms, table),
        ];
        let ledger = ledger::Ledger::new(policy);
        Self { ledger, guards: guards.into_iter().flatten().collect(), ..Self::interface(terms) }
    }

    /// Only what bounds the asking: query types, columns, filters, the budget and the pace.
    pub fn interface(terms: Arc<Terms>) -> Self {
        let pace = terms.policy.rate_limit.map(rate_limit::Pace::new);
        Self { terms, spent: 0, pace, ledger: None, guards: Vec::new() }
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
        self.admit_by(query, predicate, |predicate| predicate.rows(table), tick, table)
    }

    /// As `admit`, for a caller with a quicker way to find the rows that match.
    pub fn admit_by(
        &mut self,
        query: &Query,
        predicate: Predicate,
        rows: impl FnOnce(&Predicate) -> RowSet,
        tick: u64,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        self.spend(tick)?;
        let barred = self.guards.iter().find_map(|guard| guard.bars());
        if let Some(reason) = barred.or_else(|| self.terms.forbids(query)) {
            return Err(reason);
        }
        let matched = rows(&predicate);
        let mut selection = Selection::of_rows(query, predicate, matched, table, &self.terms)?;
        self.guards.iter_mut().try_for_each(|guard| guard.review(&mut selection, table))?;
        self.clear(selection, table)
    }

    /// Whether, within the budget and the pace, a query is judged on its own.
    pub fn are_memoryless(&self) -> bool {
        self.ledger.is_none() && self.guards.iter().all(|guard| guard.is_memoryless())
    }

    /// Takes one request of any kind from the budget.
    pub fn spend(&mut self, tick: u64) -> Result<(), Reason> {
        if self.spent >= self.terms.policy.budget {
            return Err(Reason::Budget);
        }
        self.spent += 1;
        self.pace.iter_mut().try_for_each(|pace| pace.admit(tick))
    }

    /// What the owner has already published is a fact: it is not judged, but it is remembered,
    /// and under `privacy` it is paid for.
    pub fn publish(
        &mut self,
        query: &Query,
        predicate: Predicate,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        if self.ledger.is_some() && !self.terms.can_protect(query) {
            return Err(Reason::Privacy);
        }
        self.guards.iter_mut().for_each(|guard| guard.forget_review());
        self.clear(Selection::of(query, predicate, table, &self.terms)?, table)
    }

    fn clear(&mut self, selection: Selection, table: &Table) -> Result<Cleared, Reason> {
        let by_wording = self.terms.has_private_rows();
        self.ledger.iter_mut().try_for_each(|ledger| ledger.pay(&selection, by_wording))?;
        self.guards.iter_mut().for_each(|guard| guard.record(&selection, table));
        Ok(Cleared(selection))
    }
}
