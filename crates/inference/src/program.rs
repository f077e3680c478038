use std::collections::BTreeMap;

use crate::{Bounds, simplex};

/// Whole unknowns with bounds on each, and on sums of them. Every result is certain: floating
/// point only proposes weights, and exact arithmetic says what they prove.
#[derive(Clone, Debug)]
pub struct Program {
    unknowns: Vec<Bounds>,
    sums: Vec<(Vec<i8>, Bounds)>,
}

/// Propagation can creep a unit at a time, so it is cut short.
const ROUNDS: usize = 12;
/// Weights are multiples of one over this, which makes the usual fractions exact.
const DENOMINATOR: i128 = 720_720 << 20;

impl Program {
    /// Each sum is a vector of 0 and 1. Bounds are propagated at once; `None` if they conflict.
    pub fn new<'a>(
        unknowns: Vec<Bounds>,
        sums: impl IntoIterator<Item = (&'a [i8], Bounds)>,
    ) -> Option<Self> {
        let mut merged = BTreeMap::new();
        for (vector, bounds) in sums {
            let known = merged.entry(vector).or_insert(bounds);
            *known = known.meet(bounds);
        }
        let sums = merged.into_iter().map(|(vector, bounds)| (vector.to_vec(), bounds)).collect();
        let mut program = Self { unknowns, sums };
        for _ in 0..ROUNDS {
            if !program.propagate()? {
                break;
            }
        }
        Some(program)
    }

    /// What propagation alone says of each unknown.
    pub fn unknowns(&self) -> &[Bounds] {
        &self.unknowns
    }

    pub fn sums(&self) -> &[(Vec<i8>, Bounds)] {
        &self.sums
    }

    /// Roughly how many operations `range` takes.
    pub fn effort(&self) -> usize {
        let (sums, unknowns) = (self.sums.len(), self.unknowns.len());
        sums.saturating_mul(unknowns).saturating_mul(sums.min(unknowns))
    }

    /// Bounds on `goal` times the unknowns, from propagation alone.
    pub fn rough(&self, goal: &[i8]) -> Bounds {
        let terms = self.unknowns.iter().zip(goal);
        terms.fold(Bounds::exactly(0), |sum, (bounds, &by)| sum.plus(bounds.times(by.into())))
    }

    /// Bounds on `goal` times the unknowns, by linear programming.
    pub fn range(&self, goal: &[i8]) -> Bounds {
        let negated: Vec<_> = goal.iter().map(|entry| -entry).collect();
        self.below_most(goal).meet(self.below_most(&negated).times(-1))
    }

    /// As `range`, with only the upper end worked out in full.
    pub fn below_most(&self, goal: &[i8]) -> Bounds {
        let mut rest: Vec<_> = goal.iter().map(|&entry| i128::from(entry) * DENOMINATOR).collect();
        let mut total = Bounds::exactly(0);
        for (at, weight) in simplex::weights(&self.unknowns, &self.sums, goal) {
            let weight = i128::from((weight * DENOMINATOR as f64).round() as i64);
            let (vector, bounds) = &self.sums[at];
            total = total.plus(bounds.times(weight));
            rest.iter_mut().zip(vector).for_each(|(rest, &by)| *rest -= weight * i128::from(by));
        }
        let terms = self.unknowns.iter().zip(rest);
        let total = terms.fold(total, |sum, (bounds, by)| sum.plus(bounds.times(by)));
        total.divided(DENOMINATOR).meet(self.rough(goal))
    }

    /// Bounds each unknown by each sum less its other terms. Returns whether any moved.
    fn propagate(&mut self) -> Option<bool> {
        let (mut moved, mut members, mut after) = (false, Vec::new(), Vec::new());
        for (vector, bounds) in &self.sums {
            members.clear();
            members.extend((0..vector.len()).filter(|&at| vector[at] != 0));
            after.clear();
            members.iter().rev().fold(Bounds::exactly(0), |sum, &at| {
                after.push(sum);
                sum.plus(self.unknowns[at])
            });
            let mut left = *bounds;
            for (&at, &rest) in members.iter().zip(after.iter().rev()) {
                let tighter = self.unknowns[at].meet(left.minus(rest));
                if tighter.is_empty() {
                    return None;
                }
                moved |= tighter != self.unknowns[at];
                self.unknowns[at] = tighter;
                left = left.minus(tighter);
            }
        }
        Some(moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIRS: [&[i8]; 3] = [&[1, 1, 0], &[1, 0, 1], &[0, 1, 1]];

    #[test]
    fn three_rough_pairs_bound_an_unknown_that_propagation_cannot() {
        let sums = PAIRS.map(|pair| (pair, Bounds::between(98, 102)));
        let program = Program::new(vec![Bounds::ANY; 3], sums).unwrap();
        assert_eq!(program.unknowns()[0], Bounds::ANY);
        assert_eq!(program.range(&[1, 0, 0]), Bounds::between(47, 53));
    }

    #[test]
    fn two_bits_that_sum_to_two_are_pinned_and_cannot_sum_to_three() {
        let bits =
            |sum| Program::new(vec![Bounds::between(0, 1); 3], [(PAIRS[0], Bounds::exactly(sum))]);
        assert_eq!(bits(2).unwrap().unknowns()[..2], [Bounds::exactly(1); 2]);
        assert!(bits(3).is_none());
    }
}
