//! Guarantees that each answer covers at least `min_group_size` people who contribute a value.
//! It says nothing of two answers taken together.

use spillcheck_protocol::{Form, Policy, Reason, SmallGroups};
use spillcheck_table::Table;

use super::guard::Guard;
use crate::selection::{Disposition, Group, Selection};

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
        if selection.is_judged_after_noise {
            return Ok(());
        }
        let is_small = |group: &Group| {
            let people = table.people().count(&group.contributors, self.least);
            people < self.least && !(people == 0 && self.allow_empty)
        };
        for group in selection.groups.iter_mut().filter(|group| is_small(group)) {
            match self.small_groups {
                SmallGroups::Deny | SmallGroups::Merge => group.withhold(Reason::MinGroupSize)?,
                SmallGroups::Zero => group.disposition = Disposition::Zero,
                SmallGroups::DenyAll => return Err(Reason::MinGroupSize),
            }
        }
        // Rows with a blank key are one more cell, which the total would give back.
        let is_few = |rows| table.people().few(rows, self.least);
        if self.small_groups == SmallGroups::DenyAll
            && selection.unkeyed.as_ref().is_some_and(is_few)
        {
            return Err(Reason::MinGroupSize);
        }
        if self.small_groups == SmallGroups::Merge && selection.question.form() == Form::Groups {
            let remainder = selection.add_remainder();
            if is_small(remainder) {
                // Its rows are hidden already, in the small groups.
                remainder.disposition = Disposition::Merge;
            } else {
                let small = selection
                    .groups
                    .iter_mut()
                    .filter(|it| it.disposition == Disposition::Suppress);
                small.for_each(|group| group.disposition = Disposition::Merge);
            }
        }
        Ok(())
    }
}
