use spillcheck_protocol::Reason;
use spillcheck_table::Table;

use crate::selection::Selection;

/// One defence on queries.
pub(super) trait Guard: Fork + Send {
    /// Refuses whatever is asked, before any guard has looked at the rows.
    fn refuses_all(&self) -> Option<Reason> {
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

/// `Clone` for a boxed guard.
pub(super) trait Fork {
    fn fork(&self) -> Box<dyn Guard>;
}

impl<G: Guard + Clone + 'static> Fork for G {
    fn fork(&self) -> Box<dyn Guard> {
        Box::new(self.clone())
    }
}
