//! Exact sums of cells: their solution in whole numbers, and short proofs.

use spillcheck_inference::{Decoder, Equation, Unknown, combination};

use super::Step;
use super::narrow::Limit;

/// Past this many lines, a proof is too long to read and slow to write out.
const MAX_PROOF: usize = 48;
/// Each pass gains several digits.
const MAX_PASSES: usize = 32;
/// A fit this close, to totals small enough for floats to show it, is right to the last digit.
const SOLVED: f64 = 1e-7;

/// Values that are right wherever the sums determine them; `None` if the sums disagree.
///
/// Floats hold too few digits for large totals, so each pass fits only what the last left over,
/// and that is worked out exactly.
pub(super) fn solve(sums: &[Limit], mut unknowns: Vec<Unknown>) -> Option<Vec<i128>> {
    unknowns.iter_mut().for_each(|own| own.centre = 0.0);
    let mut values = vec![0i128; unknowns.len()];
    let mut last_miss = None;
    for _ in 0..MAX_PASSES {
        let rest = |sum: &Limit| {
            let terms = sum.terms.iter().map(|&(at, sign)| i128::from(sign) * values[at as usize]);
            let total = (sum.low - terms.sum::<i128>()) as f64;
            Equation { terms: sum.terms.clone(), total, weight: 1.0 }
        };
        let equations: Vec<_> = sums.iter().map(rest).collect();
        let largest = equations.iter().map(|line| line.total.abs()).fold(0.0, f64::max);
        let steps = Decoder::LeastSquares.decode(&unknowns, &equations, 0.0);
        let misses = equations.iter().map(|line| (line.sum(&steps) - line.total).abs());
        let miss = misses.fold(0.0, f64::max);
        values.iter_mut().zip(&steps).for_each(|(value, step)| *value += step.round() as i128);
        if miss < SOLVED && largest * SOLVED < 1.0 {
            return Some(values);
        }
        // Rounding error shrinks from pass to pass; disagreement stays.
        if miss > 1e-3 && miss > last_miss.map_or(1e-3 * largest, |last: f64| 0.9 * last) {
            return None;
        }
        last_miss = Some(miss);
    }
    None
}

/// Weights on lines that leave `cell` alone, from `basis` if it is short, or else from the sums
/// that hold the cell and those that lie within them. Empty if there are too many of those.
pub(super) fn proof(cell: usize, cells: usize, sums: &[Limit], basis: &[usize]) -> Vec<Step> {
    let holds =
        |sum: &&Limit| sum.terms.binary_search_by_key(&(cell as u32), |term| term.0).is_ok();
    let mut lines: Vec<_> = basis.iter().map(|&at| &sums[at]).collect();
    if lines.len() > MAX_PROOF {
        lines = sums.iter().filter(holds).take(MAX_PROOF + 1).collect();
        if lines.len() > MAX_PROOF {
            return Vec::new();
        }
        let mut is_near = vec![false; cells];
        lines.iter().flat_map(|sum| &sum.terms).for_each(|&(at, _)| is_near[at as usize] = true);
        let is_within =
            |sum: &&Limit| !holds(sum) && sum.terms.iter().all(|&(at, _)| is_near[at as usize]);
        lines.extend(sums.iter().filter(is_within).take(MAX_PROOF - lines.len()));
    }
    let vectors: Vec<_> = lines.iter().map(|sum| sum.vector(cells)).collect();
    let goal: Vec<_> = (0..cells).map(|at| i8::from(at == cell)).collect();
    let weights = combination(&vectors, &goal).unwrap_or_default();
    weights
        .into_iter()
        .map(|(at, weight)| Step { line: lines[at].line, weight: weight.to_string() })
        .collect()
}
