//! Guarantees that no single sum or mean is mostly a few people's values. It says nothing of two
//! answers taken together, and it decides from private values, so its denials inform.

use spillcheck_protocol::{Aggregate, Dominance, Policy, Reason};
use spillcheck_table::{Decimal, Table};

use super::guard::Guard;
use crate::selection::{Disposition, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    policy.dominance.map(|rule| Box::new(rule) as _)
}

impl Guard for Dominance {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        let name = match selection.question.aggregate() {
            Aggregate::Count(_) => return Ok(()),
            Aggregate::Sum(name) | Aggregate::Mean(name) => name,
        };
        let column = table.column(name).ok_or(Reason::Dominance)?;
        for group in
            selection.groups.iter_mut().filter(|group| group.disposition == Disposition::Answer)
        {
            let (largest, total) =
                table.people().largest(column, &group.contributors, self.top.max(2));
            let leading = |count: usize| largest.iter().take(count).sum::<i128>();
            // Exact, so that a group right on the line passes. A product too large refuses.
            let dominated = self.share.is_some_and(|share| {
                let most = share.trimmed().checked_mul(total);
                most.is_none_or(|most| Decimal::from(leading(self.top)) > most)
            });
            let guessable = self.p_percent.is_some_and(|percent| {
                let rest = Decimal::from((total - leading(2)).saturating_mul(100));
                percent.trimmed().checked_mul(leading(1)).is_none_or(|least| rest < least)
            });
            if dominated || guessable || (self.zeros && total == 0) {
                group.withhold(Reason::Dominance)?;
            }
        }
        Ok(())
    }
}
