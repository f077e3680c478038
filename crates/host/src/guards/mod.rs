//! The defences on queries. A new one is a file here and a line in `Guards::new`.

mod complement;
mod group_size;
mod overlap;

use std::sync::Arc;

use spillcheck_protocol::{Predicate, Query, Reason, Terms};
use spillcheck_table::Table;

use crate::selection::Selection;

trait Guard: Send {
    /// Refuses the query, or withholds some of its groups.
    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason>;

    /// Notes a query that will be answered.
    fn record(&mut self, _selection: &Selection, _table: &Table) {}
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
    guards: Vec<Box<dyn Guard>>,
}

impl Guards {
    pub fn new(terms: Arc<Terms>, table: &Table) -> Self {
        let guards = [
            group_size::guard(&terms.policy),
            complement::guard(&terms.policy),
            overlap::guard(&terms, table),
        ];
        Self { terms, spent: 0, guards: guards.into_iter().flatten().collect() }
    }

    /// Budget and history are taken now, before any approval, so that two pending requests
    /// cannot both have the last of a budget, or slip past each other's overlap.
    pub fn admit(
        &mut self,
        query: &Query,
        predicate: Predicate,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        if self.spent >= self.terms.policy.budget {
            return Err(Reason::Budget);
        }
        self.spent += 1;
        if let Some(reason) = self.terms.forbids(query) {
            return Err(reason);
        }
        let mut selection = Selection::of(query, predicate, table, &self.terms)?;
        self.guards.iter_mut().try_for_each(|guard| guard.review(&mut selection, table))?;
        Ok(self.clear(selection, table))
    }

    /// What the owner has already published is a fact: it is not judged, but it is remembered.
    pub fn publish(
        &mut self,
        query: &Query,
        predicate: Predicate,
        table: &Table,
    ) -> Result<Cleared, Reason> {
        Ok(self.clear(Selection::of(query, predicate, table, &self.terms)?, table))
    }

    fn clear(&mut self, selection: Selection, table: &Table) -> Cleared {
        self.guards.iter_mut().for_each(|guard| guard.record(&selection, table));
        Cleared(selection)
    }
}
