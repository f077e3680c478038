//! Guarantees that no single amount is of a group that is mostly a few people's values. It says nothing of two
//! answers taken together, and it decides from private values, so its denials inform.

use spillcheck_protocol::{Dominance, Policy, Reason};
use spillcheck_table::{Decimal, Table};

use super::guard::Guard;
use crate::selection::{Disposition, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    let guard = Rules {
        rules: policy.dominance_rules().collect(),
        is_inclusive: policy.dominance_inclusive,
    };
    (!guard.rules.is_empty()).then(|| Box::new(guard) as _)
}

#[derive(Clone)]
struct Rules {
    rules: Vec<Dominance>,
    is_inclusive: bool,
}

impl Rules {
    /// For a group with these largest contributions and this total.
    fn refuses(&self, rule: &Dominance, largest: &[i128], total: i128) -> bool {
        let leading = |count: usize| largest.iter().take(count).sum::<i128>();
        // Exact, so that a group right on the line is judged as stated. A product too large refuses.
        let dominated = rule.share.is_some_and(|share| {
            let (most, own) =
                (share.trimmed().checked_mul(total), Decimal::from(leading(rule.top)));
            most.is_none_or(|most| own > most || self.is_inclusive && total > 0 && own == most)
        });
        let guessable = rule.p_percent.is_some_and(|percent| {
            let rest = Decimal::from((total - leading(2)).saturating_mul(100));
            percent.trimmed().checked_mul(leading(1)).is_none_or(|least| rest < least)
        });
        dominated || guessable || (rule.zeros && total == 0)
    }
}

impl Guard for Rules {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        let Some(name) = selection.question.aggregate().operand() else { return Ok(()) };
        let top = self.rules.iter().map(|rule| rule.top).fold(2, usize::max);

        let column = table.column(name).ok_or(Reason::Dominance)?;
        for group in
            selection.groups.iter_mut().filter(|group| group.disposition == Disposition::Answer)
        {
            let (largest, total) = table.people().largest(column, &group.contributors, top);
            if self.rules.iter().any(|rule| self.refuses(rule, &largest, total)) {
                group.withhold(Reason::Dominance)?;
            }
        }
        Ok(())
    }
}
