//! Secondary suppression. Guarantees that a histogram's total, less its released cells, does not
//! give back a suppressed cell, even to one who knows this rule: the hidden cells differ, and any
//! shuffle of them would have given the same reply. Another query can still ask for a cell that
//! was withheld only to cover a small one; `overlap` stops that.
//!
//! The rows with a blank key are one more cell. It is judged like the others, and never listed.

use spillcheck_protocol::{Form, NextSmallest, Policy, Reason, SmallGroups};
use spillcheck_table::{RowSet, Table};

use super::guard::Guard;
use crate::selection::{Disposition, Selection};

pub(super) fn guard(policy: &Policy) -> Option<Box<dyn Guard>> {
    let guard = Secondary {
        least: policy.min_group_size,
        small_groups: policy.small_groups,
        next_smallest: policy.next_smallest,
    };
    (guard.least > 1 && policy.secondary_suppression != Some(false)).then(|| Box::new(guard) as _)
}

#[derive(Clone)]
struct Secondary {
    least: usize,
    small_groups: SmallGroups,
    next_smallest: Option<NextSmallest>,
}

impl Secondary {
    /// Whether the hidden cells are too many people for their sum to be a small count, and are
    /// not all of one size.
    fn is_covered(&self, hidden: &[&RowSet], selection: &Selection, table: &Table) -> bool {
        let has_unkeyed = selection.unkeyed.is_some();
        // No blank keys at all would give another reply, so 0 cannot be shuffled into that cell.
        let sizes = || hidden.iter().map(|rows| rows.len()).filter(|&it| it > 0 || !has_unkeyed);
        let rows = hidden.iter().fold(table.live().emptied(), |all, rows| &all | *rows);
        let stated = self.next_smallest.filter(|_| selection.question.form() == Form::Groups);
        // Where sizes are public, only amounts are left to hide.
        if stated.is_some() || selection.is_public {
            return !table
                .people()
                .few(&(&rows & &selection.universe), stated.map_or(self.least, |it| it.until));
        }
        sizes().min() != sizes().max() && table.people().count(&rows, self.least) == self.least
    }
}

impl Guard for Secondary {
    fn is_memoryless(&self) -> bool {
        true
    }

    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        let (mut hidden_unkeyed, mut spare_unkeyed) = match selection.unkeyed.clone() {
            Some(rows) if table.people().few(&rows, self.least) => {
                (Some(rows).filter(|_| self.small_groups != SmallGroups::Zero), None)
            }
            rows => (None, rows),
        };
        loop {
            let suppressed =
                selection.groups.iter().filter(|group| group.disposition == Disposition::Suppress);
            let hidden: Vec<_> =
                suppressed.map(|group| &group.matched).chain(&hidden_unkeyed).collect();
            if hidden.is_empty() {
                return Ok(());
            }
            let sizes = selection.answered_sizes().chain(spare_unkeyed.iter().map(RowSet::len));
            let Some(smallest) = sizes.min() else {
                // Empty cells go last, when nothing else is left to show.
                selection.suppress_size(0);
                return Ok(());
            };
            let is_exempt =
                self.next_smallest.and_then(|it| it.unless).is_some_and(|size| smallest >= size);
            if self.is_covered(&hidden, selection, table)
                || is_exempt && selection.question.form() == Form::Groups
            {
                return Ok(());
            }
            selection.suppress_size(smallest);
            hidden_unkeyed = spare_unkeyed.take_if(|it| it.len() == smallest).or(hidden_unkeyed);
        }
    }
}
