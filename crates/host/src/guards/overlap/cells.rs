//! Guarantees that every cell of the answered sets' Venn diagram holds `min_difference` people or
//! more, so that any combination of answers is about whole cells. It does not stop an attacker
//! who can predict the values of the others in the target's cell.

use spillcheck_table::{Partition, People, RowSet};

use super::history::History;

#[derive(Clone)]
pub(super) struct Cells {
    least: usize,
    cells: Partition,
}

impl Cells {
    pub fn new(rows: usize, least: usize) -> Self {
        Self { least, cells: Partition::new(rows) }
    }
}

impl History for Cells {
    const IGNORES_EMPTY_SETS: bool = true;

    fn with(&self, set: &RowSet, people: &People) -> (Self, bool) {
        let (cells, origins) = self.cells.refined(set);
        // The two parts of a split cell are neighbours.
        let is_new = |cell: usize| {
            let sibling =
                if origins[cell].inside { origins.get(cell + 1) } else { origins[..cell].last() };
            origins[cell].parent.is_none()
                || sibling.is_some_and(|other| other.parent == origins[cell].parent)
        };
        let broken = (0..cells.len())
            .any(|cell| is_new(cell) && cells.people(cell, people, self.least) < self.least);
        (Self { least: self.least, cells }, broken)
    }
}
