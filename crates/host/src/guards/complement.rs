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
        Ok(())
    }
}
