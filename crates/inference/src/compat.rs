//! Names that an earlier release exported.
#![allow(deprecated)]

use crate::{Bounds, Constraint, ConstraintSystem};

#[deprecated(note = "use `ConstraintSystem`")]
#[derive(Clone, Debug)]
pub struct Program {
    unknowns: Vec<Bounds>,
    sums: Vec<(Vec<i8>, Bounds)>,
}

impl Program {
    pub fn new<'a>(
        unknowns: Vec<Bounds>,
        sums: impl IntoIterator<Item = (&'a [i8], Bounds)>,
    ) -> Option<Self> {
        let sums = sums.into_iter().map(|(vector, bounds)| (vector.to_vec(), bounds)).collect();
        let given = Self { unknowns, sums };
        let system = given.system();
        system.is_consistent().then(|| Self { unknowns: system.unknowns().to_vec(), ..given })
    }

    pub fn unknowns(&self) -> &[Bounds] {
        &self.unknowns
    }

    pub fn sums(&self) -> &[(Vec<i8>, Bounds)] {
        &self.sums
    }

    pub fn effort(&self) -> usize {
        let (sums, unknowns) = (self.sums.len(), self.unknowns.len());
        sums.saturating_mul(unknowns).saturating_mul(sums.min(unknowns))
    }

    pub fn rough(&self, goal: &[i8]) -> Bounds {
        self.system().rough(goal)
    }

    pub fn range(&self, goal: &[i8]) -> Bounds {
        let negated: Vec<_> = goal.iter().map(|entry| -entry).collect();
        self.below_most(goal).meet(self.below_most(&negated).times(-1))
    }

    pub fn below_most(&self, goal: &[i8]) -> Bounds {
        self.system().maximum(goal)
    }

    fn system(&self) -> ConstraintSystem {
        let sums = self.sums.iter().map(|(vector, bounds)| Constraint::new(vector, *bounds));
        ConstraintSystem::new(self.unknowns.clone(), sums.collect())
    }
}
