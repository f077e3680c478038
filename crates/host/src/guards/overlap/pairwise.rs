//! Guarantees that no two answered sets differ by a few people. Three sets can still isolate one.

use std::sync::Arc;

use spillcheck_table::{People, RowSet};

use super::history::History;

#[derive(Clone)]
pub(super) struct Pairwise {
    least: usize,
    answered: Vec<Arc<RowSet>>,
}

impl Pairwise {
    pub fn new(least: usize) -> Self {
        Self { least, answered: Vec::new() }
    }
}

impl History for Pairwise {
    const IGNORES_EMPTY_SETS: bool = false;

    fn with(&self, set: &RowSet, people: &People) -> (Self, bool) {
        let mut next = self.clone();
        if self.answered.iter().any(|old| **old == *set) {
            return (next, false);
        }
        next.answered.push(Arc::new(set.clone()));
        (next, self.answered.iter().any(|old| people.few(&(set ^ old), self.least)))
    }
}
