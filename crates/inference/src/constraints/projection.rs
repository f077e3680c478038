//! What a large system of equations determines, in floating point.
//!
//! A sum is determined just when it is 0 on every solution of the equations with no totals. Two
//! random solutions stand for them all: a sum that is not determined is within `ZERO` of 0 on both
//! about once in 10^14, unless the equations all but determine it.

use super::constraint::Constraint;
use crate::ridge::Ridge;
use crate::{Equation, Key};

const ZERO: f64 = 1e-8;
/// Keeps the matrix regular. Refinement takes its pull away again.
const STIFFNESS: f64 = 1e-6;
const REFINEMENTS: usize = 12;
/// A larger total is not held exactly enough.
const LARGEST: i128 = 1 << 40;

#[derive(Clone)]
pub(super) struct Projection {
    free: [Vec<f64>; 2],
    solution: Vec<f64>,
}

impl Projection {
    /// `None` unless every equation is met to within rounding error.
    pub fn of(width: usize, all: &[Constraint]) -> Option<Self> {
        let equation = |it: &Constraint| {
            let total = it.bounds.point().filter(|total| total.abs() < LARGEST)? as f64;
            Some(Equation { terms: it.terms.clone(), total, weight: 1.0 })
        };
        let equations = all.iter().map(equation).collect::<Option<Vec<_>>>()?;
        let (ridge, none) = (Ridge::new(&equations, vec![STIFFNESS; width]), vec![0.0; width]);
        let solve = |mut values: Vec<f64>, share: f64, allowed: f64| {
            for _ in 0..REFINEMENTS {
                let gaps: Vec<_> =
                    equations.iter().map(|it| share * it.total - it.sum(&values)).collect();
                if gaps.iter().all(|gap| gap.abs() <= allowed) {
                    return Some(values);
                }
                values
                    .iter_mut()
                    .zip(ridge.fit(&none, &gaps))
                    .for_each(|(value, step)| *value += step);
            }
            None
        };
        let mut rng = Key::from_seed(0).rng();
        let [first, second] =
            [(); 2].map(|()| solve((0..width).map(|_| rng.gaussian()).collect(), 0.0, ZERO / 1e3));
        Some(Self { free: [first?, second?], solution: solve(none.clone(), 1.0, 1e-3)? })
    }

    pub fn determines(&self, terms: &[(u32, i8)]) -> bool {
        self.free.iter().all(|values| sum(terms, values).abs() < ZERO)
    }

    /// The value of a sum that is determined, if it is whole.
    pub fn value(&self, terms: &[(u32, i8)]) -> Option<i128> {
        let value = sum(terms, &self.solution);
        ((value - value.round()).abs() < 0.1).then_some(value.round() as i128)
    }
}

fn sum(terms: &[(u32, i8)], values: &[f64]) -> f64 {
    terms.iter().map(|&(at, sign)| f64::from(sign) * values[at as usize]).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, Span};

    #[test]
    fn it_determines_what_exact_elimination_does() {
        for (seed, count, rarity) in [(1, 280, 100), (2, 290, 60), (3, 400, 2), (4, 270, 2)] {
            let mut rng = Key::from_seed(seed).rng();
            let truth: Vec<_> = (0..300).map(|_| rng.between(0, 200_000)).collect();
            let mut vectors: Vec<Vec<i8>> = (0..count)
                .map(|_| (0..300).map(|_| (rng.index(rarity) == 0).into()).collect())
                .collect();
            vectors.push(
                vectors[0].iter().enumerate().map(|(at, it)| it ^ i8::from(at == 7)).collect(),
            );
            let total =
                |vector: &[i8]| vector.iter().zip(&truth).map(|(&a, b)| i128::from(a) * b).sum();
            let all: Vec<_> =
                vectors.iter().map(|it| Constraint::new(it, Bounds::exactly(total(it)))).collect();
            let (found, mut exact) = (
                Projection::of(300, &all).unwrap(),
                Vec::from_iter(Span::of(&vectors).determined()),
            );
            exact.sort_unstable();
            assert!(exact.contains(&7));
            assert_eq!(
                Vec::from_iter((0..300).filter(|&at| found.determines(&[(at as u32, 1)]))),
                exact
            );
            assert!(exact.iter().all(|&at| found.value(&[(at as u32, 1)]) == Some(truth[at])));
        }
    }
}
