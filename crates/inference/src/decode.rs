//! Recovers bounded unknowns from noisy sums of them.
//!
//! Only `+ - * /` and square roots are used, in a fixed order, so every machine agrees.

use crate::Equation;
use crate::ridge::Ridge;

/// What is known of one value before any sum is seen. Bounds may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Unknown {
    pub low: f64,
    pub high: f64,
    pub centre: f64,
    /// Above zero. Where the sums leave a choice, the unknowns move in proportion to it.
    pub variance: f64,
}

/// What to make small, within the bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decoder {
    /// The sum of squared errors: best for Gaussian noise.
    #[default]
    LeastSquares,
    /// The sum of absolute errors: a few wild answers do not move it.
    L1,
}

/// Noise is never taken for less than this share of the unknowns' variance, which keeps the
/// matrix regular.
const LEAST_NOISE: f64 = 1e-7;
const REFINEMENTS: usize = 4;
const MAX_ROUNDS: usize = 300;
/// A large system gets fewer rounds, so that they take no more than this many steps together.
const MAX_EFFORT: usize = 1_200_000_000;
const MANY_EQUATIONS: usize = 1000;
const FEWEST_ROUNDS: usize = 10;
/// The iteration ends once no unknown moves by this many of its standard deviations.
const SETTLED: f64 = 1e-4;
/// L1 closes in slowly, so it also ends once each moves by less than this share of its error.
const WITHIN_NOISE: f64 = 0.01;

impl Decoder {
    /// The values within their bounds that best fit the equations. `noise` is the variance of an
    /// equation of weight 1; give 0 where there is none, or it is not known.
    pub fn decode(self, unknowns: &[Unknown], equations: &[Equation], noise: f64) -> Vec<f64> {
        let clamped = |values: &[f64]| -> Vec<_> {
            values.iter().zip(unknowns).map(|(value, own)| value.clamp(own.low, own.high)).collect()
        };
        let centres: Vec<_> = unknowns.iter().map(|own| own.centre).collect();
        if equations.is_empty() || unknowns.is_empty() {
            return clamped(&centres);
        }
        let narrowest = unknowns.iter().map(|own| own.variance).fold(f64::INFINITY, f64::min);
        let lightest = equations.iter().map(|line| line.weight).fold(f64::INFINITY, f64::min);
        let floor = LEAST_NOISE * narrowest * lightest * lightest;
        let stiffness: Vec<_> =
            unknowns.iter().map(|own| noise.max(floor) / own.variance).collect();
        let totals: Vec<_> = equations.iter().map(|line| line.total).collect();
        let ridge = Ridge::new(equations, stiffness.clone());
        let mut free = ridge.fit(&centres, &totals);
        if noise < floor {
            // Fitting what is left over removes both rounding error and the pull of the floor.
            for _ in 0..REFINEMENTS {
                let gaps: Vec<_> =
                    equations.iter().map(|line| line.total - line.sum(&free)).collect();
                let steps = ridge.fit(&vec![0.0; free.len()], &gaps);
                free.iter_mut().zip(steps).for_each(|(value, step)| *value += step);
            }
        }
        let start = clamped(&free);
        let mut errors: Vec<_> = equations
            .iter()
            .map(|line| line.weight * (line.sum(&free) - line.total).abs())
            .collect();
        errors.sort_unstable_by(f64::total_cmp);
        let is_exact = errors[errors.len() - 1] <= floor.sqrt();
        let near = |((a, b), own): ((&f64, &f64), &Unknown)| {
            (a - b) * (a - b) <= SETTLED * SETTLED * own.variance
        };
        if (self == Self::LeastSquares || is_exact)
            && free.iter().zip(&start).zip(unknowns).all(near)
        {
            return start;
        }
        let typical_error = errors[errors.len() / 2].max(0.01 * narrowest.sqrt() * lightest);
        self.iterate(unknowns, equations, &stiffness, start, typical_error)
    }

    /// The alternating direction method of multipliers: a fit with no bounds, then a step back
    /// into the box and, for L1, a shrinking of the errors, each corrected by a running debt.
    fn iterate(
        self,
        unknowns: &[Unknown],
        equations: &[Equation],
        prior: &[f64],
        mut boxed: Vec<f64>,
        typical_error: f64,
    ) -> Vec<f64> {
        let mut coupling = vec![0.0; unknowns.len()];
        for line in equations {
            line.terms
                .iter()
                .for_each(|&(at, _)| coupling[at as usize] += line.weight * line.weight / 4.0);
        }
        let mut stiffness: Vec<_> = coupling.iter().zip(prior).map(|(a, b)| a + b).collect();
        if (MANY_EQUATIONS..unknowns.len()).contains(&equations.len()) {
            // Any coupling has the same solution, and equal stiffnesses are factored together.
            for ((own, coupling), prior) in stiffness.iter_mut().zip(&mut coupling).zip(prior) {
                *own = libm::exp2(libm::log2(*own).ceil());
                *coupling = (*own - prior).max(0.0);
            }
        }
        let ridge = Ridge::new(equations, stiffness.clone());
        let mut totals: Vec<_> = equations.iter().map(|line| line.total).collect();
        let (mut box_debts, mut error_debts) = (vec![0.0; boxed.len()], vec![0.0; totals.len()]);
        let terms: usize = equations.iter().map(|line| line.terms.len()).sum();
        let steps = 2 * terms + boxed.len().min(equations.len()).pow(2);
        for round in 0..(MAX_EFFORT / steps.max(1)).clamp(FEWEST_ROUNDS, MAX_ROUNDS) {
            let centre = |at: usize| {
                (coupling[at] * (boxed[at] - box_debts[at]) + prior[at] * unknowns[at].centre)
                    / stiffness[at]
            };
            let free = ridge.fit(&(0..boxed.len()).map(centre).collect::<Vec<_>>(), &totals);
            let mut settled = round > 0;
            for (at, own) in unknowns.iter().enumerate() {
                let next = (free[at] + box_debts[at]).clamp(own.low, own.high);
                let change = (next - boxed[at]).abs().max((next - free[at]).abs());
                settled &= change * change <= SETTLED * SETTLED * own.variance
                    || self == Self::L1
                        && change * coupling[at].sqrt() <= WITHIN_NOISE * typical_error;
                box_debts[at] += free[at] - next;
                boxed[at] = next;
            }
            if settled {
                break;
            }
            if self == Self::L1 {
                for ((line, total), debt) in equations.iter().zip(&mut totals).zip(&mut error_debts)
                {
                    let (error, limit) =
                        (line.sum(&free) - line.total + *debt, typical_error / line.weight);
                    *debt = error.clamp(-limit, limit);
                    *total = line.total + error - 2.0 * *debt;
                }
            }
        }
        boxed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Key, Rng};

    const BIT: Unknown = Unknown { low: 0.0, high: 1.0, centre: 0.5, variance: 0.25 };

    /// The share of fair bits recovered from sums of random halves, over a few seeds.
    fn recovered(
        decoder: Decoder,
        unknown: Unknown,
        (bits, answers, seeds): (usize, usize, u64),
        noise: impl Fn(&mut Rng) -> f64,
    ) -> f64 {
        let game = |seed| {
            let mut rng = Key::from_seed(seed).rng();
            let truth: Vec<_> = (0..bits).map(|_| f64::from(rng.coin())).collect();
            let equation = |_| {
                let terms = (0..bits as u32).filter(|_| rng.coin()).map(|at| (at, 1)).collect();
                let line = Equation { terms, total: 0.0, weight: 1.0 };
                Equation { total: line.sum(&truth) + noise(&mut rng), ..line }
            };
            let equations: Vec<_> = (0..answers).map(equation).collect();
            let found = decoder.decode(&vec![unknown; bits], &equations, 0.0);
            found
                .iter()
                .zip(&truth)
                .filter(|(a, b)| (*a - *b).abs() < 0.5 || (**a > 0.5) == (**b > 0.5))
                .count()
        };
        (0..seeds).map(game).sum::<usize>() as f64 / (bits as u64 * seeds) as f64
    }

    #[test]
    fn plain_least_squares_matches_the_known_answers_for_200_bits() {
        let unbounded = Unknown { low: f64::NEG_INFINITY, high: f64::INFINITY, ..BIT };
        for (answers, known, margin) in [(800, 0.936, 0.015), (2000, 0.996, 0.004)] {
            let share = recovered(Decoder::LeastSquares, unbounded, (200, answers, 15), |rng| {
                4.0 * rng.gaussian()
            });
            assert!((share - known).abs() < margin, "{answers} answers: {share}");
        }
    }

    #[test]
    fn both_decoders_reach_the_known_answers_with_bounds() {
        // On Gaussian noise, L1 needs π/2 times the answers to do as well as least squares.
        for (decoder, few, many) in [(Decoder::LeastSquares, 800, 2000), (Decoder::L1, 1250, 3140)]
        {
            for (answers, least) in [(few, 0.92), (many, 0.98)] {
                let share = recovered(decoder, BIT, (200, answers, 3), |rng| 4.0 * rng.gaussian());
                assert!(share >= least, "{decoder:?}, {answers} answers: {share}");
            }
        }
    }

    #[test]
    fn bounds_recover_bits_from_fewer_exact_sums_than_unknowns() {
        let share = recovered(Decoder::LeastSquares, BIT, (100, 75, 3), |_| 0.0);
        assert_eq!(share, 1.0);
    }

    #[test]
    fn wild_answers_mislead_least_squares_but_not_l1() {
        let wild = |rng: &mut Rng| if rng.index(10) == 0 { 200.0 * rng.gaussian() } else { 0.0 };
        assert_eq!(recovered(Decoder::L1, BIT, (60, 400, 3), wild), 1.0);
        assert!(recovered(Decoder::LeastSquares, BIT, (60, 400, 3), wild) < 0.8);
    }

    #[test]
    fn a_difference_of_two_large_sums_keeps_its_last_digit() {
        let wide = |variance| Unknown { low: 0.0, high: 1e13, centre: 0.0, variance };
        let line = |terms, total| Equation { terms, total, weight: 1.0 };
        let equations = [line(vec![(0, 1), (1, 1)], 9e11 + 8_125_037.0), line(vec![(1, 1)], 9e11)];
        let found = Decoder::LeastSquares.decode(&[wide(1e13), wide(1e17)], &equations, 0.0);
        assert_eq!(found[0].round(), 8_125_037.0);
    }
}
