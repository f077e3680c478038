//! The linear algebra under the decoders: one factorisation, used for many right-hand sides.

use crate::gram::factor;
use crate::{Cholesky, Equation};

/// Minimises `Σ (weight · (sum − total))² + Σ stiffness · (x − centre)²`.
///
/// It factors whichever of `AᵀA` and `AAᵀ` is smaller, so few answers about many people cost as
/// little as many answers about few.
pub(crate) struct Ridge<'a> {
    equations: &'a [Equation],
    stiffness: Vec<f64>,
    factor: Cholesky,
}

impl<'a> Ridge<'a> {
    pub fn new(equations: &'a [Equation], stiffness: Vec<f64>) -> Self {
        let factor = if equations.len() >= stiffness.len() {
            let lines =
                equations.iter().map(|line| (line.terms.as_slice(), line.weight * line.weight));
            factor(lines, &stiffness)
        } else {
            let mut columns = vec![Vec::new(); stiffness.len()];
            for (equation, at) in equations.iter().zip(0..) {
                for &(unknown, sign) in &equation.terms {
                    columns[unknown as usize].push((at, sign));
                }
            }
            let lines = columns.iter().zip(&stiffness).map(|(terms, own)| (&terms[..], 1.0 / own));
            let slack: Vec<_> =
                equations.iter().map(|line| 1.0 / (line.weight * line.weight)).collect();
            factor(lines, &slack)
        };
        Self { equations, stiffness, factor }
    }

    pub fn fit(&self, centres: &[f64], totals: &[f64]) -> Vec<f64> {
        let pairs = self.equations.iter().zip(totals);
        if self.equations.len() >= centres.len() {
            let mut pull =
                self.spread(pairs.map(|(line, total)| line.weight * line.weight * total));
            for ((pull, own), centre) in pull.iter_mut().zip(&self.stiffness).zip(centres) {
                *pull += own * centre;
            }
            return self.factor.inverse_times(&pull);
        }
        let gaps: Vec<_> = pairs.map(|(line, total)| total - line.sum(centres)).collect();
        let pull = self.spread(self.factor.inverse_times(&gaps).into_iter());
        let moves = pull.iter().zip(&self.stiffness).map(|(pull, own)| pull / own);
        moves.zip(centres).map(|(step, centre)| centre + step).collect()
    }

    /// `Aᵀ amounts`.
    fn spread(&self, amounts: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.stiffness.len()];
        for (equation, amount) in self.equations.iter().zip(amounts) {
            for &(unknown, sign) in &equation.terms {
                sums[unknown as usize] += f64::from(sign) * amount;
            }
        }
        sums
    }
}
