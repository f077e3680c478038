//! Secondary suppression. Guarantees that a histogram's total, less its released cells, does not
//! give back a suppressed cell, even to one who knows this rule: the hidden cells differ, and any
//! shuffle of them would have given the same reply. Another query can still ask for a cell that
//! was withheld only to cover a small one; `overlap` stops that.

use spillcheck_protocol::{Policy, Reason};
use spillcheck_table::Table;

use super::guard::Guard;
use crate::selection::{Disposition, Group, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    let guard = Secondary { least: policy.min_group_size };
    (guard.least > 1 && policy.secondary_suppression != Some(false)).then(|| Box::new(guard) as _)
}

#[derive(Clone)]
struct Secondary {
    least: usize,
}

impl Secondary {
    /// Whether the hidden cells are too many people for their sum to be a small count, and are
    /// not all of one size.
    fn is_covered(&self, groups: &[Group], table: &Table) -> bool {
        let hidden = || groups.iter().filter(|group| group.disposition == Disposition::Suppress);
        let sizes = || hidden().map(|group| group.matched.len());
        let rows = hidden().fold(table.live().emptied(), |all, group| &all | &group.matched);
        sizes().min() != sizes().max() && table.people().count(&rows, self.least) == self.least
    }
}

impl Guard for Secondary {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        if selection.groups.iter().all(|group| group.disposition != Disposition::Suppress) {
            return Ok(());
        }
        loop {
            let sizes = selection.answered().map(|group| group.matched.len());
            let smallest = sizes.filter(|&size| size > 0).min();
            if smallest.is_some() && self.is_covered(&selection.groups, table) {
                return Ok(());
            }
            // Equal cells go together, since a choice among them would show which is the cover.
            // Empty cells go last, when nothing else is left to show.
            for group in
                selection.groups.iter_mut().filter(|group| group.disposition == Disposition::Answer)
            {
                if group.matched.len() == smallest.unwrap_or(0) {
                    group.disposition = Disposition::Suppress;
                }
            }
            if smallest.is_none() {
                return Ok(());
            }
        }
    }
}
