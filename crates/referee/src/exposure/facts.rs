//! Replies as bounds on sums of unknowns.

use spillcheck_inference::{Bounds, Constraint, ConstraintSystem};
use spillcheck_table::{Partition, RowSet};

use super::attribute::Target;
use crate::resolved::{ResolvedGroup, ResolvedQuery};

/// Which replies a system is made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// Those that bound something.
    Certain,
    /// Those that are a number with noise on it.
    Noisy,
}

impl Evidence {
    pub fn keeps(self, part: &ResolvedGroup, bounds: Bounds) -> bool {
        match self {
            Self::Certain => bounds != Bounds::ANY,
            Self::Noisy => !part.zeroed && part.observation.number().is_some(),
        }
    }
}

/// The unknowns that `vector` marks add up to something within `bounds`.
pub(super) struct Fact<'a> {
    pub vector: Vec<i8>,
    pub bounds: Bounds,
    pub source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The attacker knew it before asking.
    Briefing,
    /// The aggregate of this part is that sum, plus what the attacker knows.
    Answer(&'a ResolvedQuery<'a>, &'a ResolvedGroup),
    /// It follows from a reply less directly.
    Inference,
}

/// The secret's code is `offset + times / divisor` of the sum that `vector` marks.
pub(super) struct Goal {
    pub vector: Vec<i8>,
    pub offset: i128,
    pub times: i128,
    pub divisor: i128,
}

impl Goal {
    /// A target's code, where the first unknowns of `width` are the totals of `cells`.
    pub fn of_total(target: &Target, cells: &Partition, width: usize) -> Option<Self> {
        let mut vector = cells.indicator(&target.rows);
        vector.resize(width, 0);
        (!target.rows.is_empty()).then_some(Self {
            vector,
            offset: 0,
            times: 1,
            divisor: target.divisor,
        })
    }

    /// Where `system` puts a goal that was made by `of_total`.
    pub fn bounds(&self, system: &ConstraintSystem, cells: &Partition) -> Bounds {
        // Where the rows share the value, any of their cells tells it.
        let shared = (0..cells.len()).filter(|&cell| self.vector[cell] != 0 && self.divisor > 1);
        let each = shared.map(|cell| system.unknowns()[cell].divided(cells.size(cell) as i128));
        each.fold(system.range(&self.vector).divided(self.divisor), Bounds::meet)
    }
}

/// The system whose constraints are `facts`, in their order.
pub(super) fn system_of(facts: &[Fact], unknowns: Vec<Bounds>) -> ConstraintSystem {
    let constraints = facts.iter().map(|fact| Constraint::new(&fact.vector, fact.bounds));
    ConstraintSystem::new(unknowns, constraints.collect())
}

/// How many of `layers` each cell lies in. `None` if that is too many for a coefficient.
pub(super) fn multiplicities(cells: &Partition, layers: &[RowSet]) -> Option<Vec<i8>> {
    let count = |cell| layers.iter().filter(|rows| rows.contains(cells.first_row(cell))).count();
    (0..cells.len()).map(|cell| i8::try_from(count(cell)).ok()).collect()
}
