//! Guarantees that no single answer, taken from the table's total, leaves a small group.
//! It does not stop a tracker, which uses two mid-sized sets in place of the total.

use spillcheck_protocol::{Policy, Reason};
use spillcheck_table::Table;

use super::guard::Guard;
use crate::selection::{Disposition, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    policy.protect_complement.then(|| Box::new(Complement { least: policy.min_group_size }) as _)
}

#[derive(Clone)]
struct Complement {
    least: usize,
}

impl Guard for Complement {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        for group in
            selection.groups.iter_mut().filter(|group| group.disposition == Disposition::Answer)
        {
            if table.people().few(&(&selection.universe - &group.contributors), self.least) {
                group.withhold(Reason::ProtectComplement)?;
            }
        }
        // Rows with a blank key are in no cell, so a histogram's cells together leave them out.
        if selection.unkeyed.is_some() {
            let left_out = (selection.answered())
                .fold(selection.universe.clone(), |rest, group| &rest - &group.contributors);
            let smallest = selection.answered_sizes().min();
            if let Some(size) = smallest.filter(|_| table.people().few(&left_out, self.least)) {
                selection.suppress_size(size);
            }
        }
        Ok(())
    }
}
