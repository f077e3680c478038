//! The audit of Chin and Özsoyoğlu. Guarantees that no linear combination of answers is about one
//! person alone. It allows the sum of two people, and ignores what bounds on the values add.

use std::collections::BTreeMap;

use spillcheck_inference::Span;
use spillcheck_table::{Partition, People, RowSet};

use super::history::History;

#[derive(Clone)]
pub(super) struct Linear {
    cells: Partition,
    /// The answered sets, as vectors over `cells`.
    span: Span,
    isolated: Isolated,
}

/// For each person, how many independent combinations are about them alone. It is a count, so that
/// publishing one of a person's rows does not open up the others.
type Isolated = BTreeMap<Option<usize>, usize>;

impl Linear {
    pub fn new(rows: usize) -> Self {
        Self { cells: Partition::new(rows), span: Span::default(), isolated: Isolated::new() }
    }
}

impl History for Linear {
    const IGNORES_EMPTY_SETS: bool = true;

    fn with(&self, set: &RowSet, people: &People) -> (Self, bool) {
        let (cells, origins) = self.cells.refined(set);
        let mut span =
            self.span.split(&origins.iter().map(|origin| origin.parent).collect::<Vec<_>>());
        let grew =
            span.insert(&origins.iter().map(|origin| origin.inside.into()).collect::<Vec<_>>());
        let isolated = if grew { isolated(&cells, &span, people) } else { self.isolated.clone() };
        let broken = isolated.iter().any(|(person, now)| self.isolated.get(person) < Some(now));
        (Self { cells, span, isolated }, broken)
    }
}

/// The people whom some combination is about alone. Rows with a blank id may be anyone's, so they
/// join each person in turn, and also stand alone as `None`.
fn isolated(cells: &Partition, span: &Span, people: &People) -> Isolated {
    let mut owned: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for cell in (0..cells.len()).filter(|&cell| cells.people(cell, people, 2) == 1) {
        owned.entry(cells.rows(cell).find_map(|row| people.of_row(row))).or_default().push(cell);
    }
    let blank = owned.remove(&None).unwrap_or_default();
    let of_blank = span.rank_within(&blank);
    let alone = |(person, own): (Option<usize>, Vec<usize>)| {
        (person, span.rank_within(&[own.as_slice(), &blank].concat()) - of_blank)
    };
    owned.into_iter().map(alone).chain([(None, of_blank)]).filter(|(_, rank)| *rank > 0).collect()
}
