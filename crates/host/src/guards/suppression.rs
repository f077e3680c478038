//! Secondary suppression. Guarantees that a histogram's total, less its released cells, does not
//! give back a suppressed cell. Another query can still ask for a cell that was withheld only to
//! cover a small one; `overlap` stops that.

use spillcheck_protocol::{Policy, Reason};
use spillcheck_table::Table;

use super::Guard;
use crate::selection::{Fate, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    let guard = Secondary { least: policy.min_group_size, smallest: policy.allow_empty.into() };
    (guard.least > 1 && policy.secondary_suppression != Some(false)).then(|| Box::new(guard) as _)
}

struct Secondary {
    least: usize,
    /// The lowest count that a suppressed cell can have.
    smallest: usize,
}

impl Guard for Secondary {
    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        let groups = &mut selection.groups;
        let small = groups.iter().filter(|group| group.fate == Fate::Suppress).count();
        if small == 0 {
            return Ok(());
        }
        let suppressed = groups.iter().filter(|group| group.fate == Fate::Suppress);
        let mut hidden =
            suppressed.fold(table.live().emptied(), |all, group| &all | &group.matched);
        let mut covers: Vec<_> = groups
            .iter_mut()
            .filter(|group| group.fate == Fate::Answer && !group.matched.is_empty())
            .collect();
        covers.sort_by_key(|group| group.matched.len());
        for (used, next) in covers.into_iter().enumerate() {
            // A remainder at either end of what it could be gives every hidden cell away.
            let lowest = small * self.smallest + used * self.least;
            let highest =
                small.saturating_mul(self.least - 1).saturating_add(used * next.matched.len());
            let is_vague = small + used > 1 && (lowest + 1..highest).contains(&hidden.len());
            if is_vague && table.people().count(&hidden, self.least) == self.least {
                break;
            }
            next.fate = Fate::Suppress;
            hidden |= &next.matched;
        }
        Ok(())
    }
}
