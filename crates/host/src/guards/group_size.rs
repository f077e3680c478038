//! Guarantees that each answer covers at least `min_group_size` people who contribute a value.
//! It says nothing of two answers taken together.

use spillcheck_protocol::{Policy, Reason, SmallGroups};
use spillcheck_table::Table;

use super::guard::Guard;
use crate::selection::{Disposition, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    let guard = GroupSize {
        least: policy.min_group_size,
        small_groups: policy.small_groups,
        allow_empty: policy.allow_empty,
    };
    (guard.least > 0).then(|| Box::new(guard) as _)
}

#[derive(Clone)]
struct GroupSize {
    least: usize,
    small_groups: SmallGroups,
    allow_empty: bool,
}

impl Guard for GroupSize {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        for group in &mut selection.groups {
            let people = table.people().count(&group.contributors, self.least);
            if people < self.least && !(people == 0 && self.allow_empty) {
                match self.small_groups {
                    SmallGroups::Deny => group.withhold(Reason::MinGroupSize)?,
                    SmallGroups::Zero => group.disposition = Disposition::Zero,
                }
            }
        }
        Ok(())
    }
}
