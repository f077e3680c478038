//! Linear programming, by the dual simplex method on a dense tableau. Floating point only proposes
//! weights, and exact arithmetic says what they prove, so rounding or an early stop can loosen a
//! bound but never make it false.

use super::constraint::{self, Sum};
use crate::Bounds;

const SMALLEST_PIVOT: f64 = 1e-7;
/// Values are updated with each pivot, and worked out afresh after so many, to shed rounding errors.
const REFRESH: usize = 32;
/// Weights are multiples of one over this, which makes the usual fractions exact.
const DENOMINATOR: i128 = 720_720 << 20;

/// Bounds on `goal` times the unknowns, of which only the upper is worked out in full.
pub(super) fn maximum(unknowns: &[Bounds], sums: &[Sum], goal: &[i8]) -> Bounds {
    let mut rest: Vec<_> = goal.iter().map(|&entry| i128::from(entry) * DENOMINATOR).collect();
    let mut total = Bounds::exactly(0);
    for (at, weight) in weights(unknowns, sums, goal) {
        let (weight, (terms, bounds)) =
            (i128::from((weight * DENOMINATOR as f64).round() as i64), sums[at]);
        total = total.plus(bounds.times(weight));
        terms.iter().for_each(|&(at, sign)| rest[at as usize] -= weight * i128::from(sign));
    }
    let left_over = unknowns.iter().zip(rest).map(|(bounds, by)| bounds.times(by));
    left_over.fold(total, Bounds::plus).divided(DENOMINATOR)
}

/// Weights on `sums`, by position, that bound `goal` times the unknowns from above.
fn weights(unknowns: &[Bounds], sums: &[Sum], goal: &[i8]) -> Vec<(usize, f64)> {
    let (width, height) = (unknowns.len(), sums.len());
    let all = || unknowns.iter().chain(sums.iter().map(|(_, bounds)| bounds));
    let ends = all().flat_map(|bounds| [bounds.low, bounds.high]).flatten();
    let largest = ends.fold(1.0, |most: f64, end| most.max((end as f64).abs()));
    // An unknown has to start at an end, so an open one gets an end that is far away.
    let limit = |(at, bounds): (usize, &Bounds)| {
        let far = if at < width { largest * 1e3 } else { f64::INFINITY };
        [bounds.low.map_or(-far, |low| low as f64), bounds.high.map_or(far, |high| high as f64)]
    };
    let limits: Vec<_> = all().enumerate().map(limit).collect();
    let floats = |vector: &[i8]| vector.iter().map(|&entry| f64::from(entry)).collect::<Vec<_>>();
    let mut rows: Vec<_> =
        sums.iter().map(|(terms, _)| floats(&constraint::vector(terms, width))).collect();
    // Most costs are 0, and ties would stall. Pivots follow a copy that is nudged apart.
    let nudge = |at: usize| 1e-9 * (1.0 + (at as f64 * 0.618_033_988_75).fract());
    rows.push((0..width).map(|at| f64::from(goal[at]) - nudge(at)).collect());
    rows.push(floats(goal));
    let mut basic: Vec<_> = (width..width + height).collect();
    // For each column, its variable and whether that sits at its upper end.
    let mut resting: Vec<_> = (0..width).map(|at| (at, goal[at] > 0)).collect();
    // The value of each row's variable.
    let mut values = Vec::new();
    for step in 0..20 + 8 * width.min(height) {
        let end = |&(at, up): &(usize, bool)| limits[at][usize::from(up)];
        if step % REFRESH == 0 {
            let ends = Vec::from_iter(resting.iter().map(end));
            let value = |row: &Vec<f64>| row.iter().zip(&ends).map(|(a, b)| a * b).sum::<f64>();
            values = rows[..height].iter().map(value).collect();
        }
        let excess = |row: usize| {
            let (value, [low, high]) = (values[row], limits[basic[row]]);
            (row, (low - value).max(value - high), value > high)
        };
        let worst = (0..height).map(excess).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((row, _, over)) = worst.filter(|worst| worst.1 > largest * 1e-10) else { break };
        let helps = |&column: &usize| {
            let ((at, up), entry) = (resting[column], rows[row][column]);
            limits[at][0] < limits[at][1]
                && entry.abs() > SMALLEST_PIVOT
                && ((entry > 0.0) == up) == over
        };
        let ratio = |&column: &usize| (rows[height][column] / rows[row][column]).abs();
        let entering = (0..width).filter(helps).min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let Some(column) = entering else { break };
        let change = (end(&(basic[row], over)) - values[row]) / rows[row][column];
        values.iter_mut().zip(&rows).for_each(|(value, own)| *value += own[column] * change);
        values[row] = end(&resting[column]) + change;
        pivot(&mut rows, row, column);
        resting[column] = (std::mem::replace(&mut basic[row], resting[column].0), over);
    }
    let costs = resting.iter().zip(&rows[height + 1]);
    costs.filter_map(|(&(at, _), &cost)| Some((at.checked_sub(width)?, cost))).collect()
}

/// Swaps the variable that `row` gives with the one that `column` stands for.
fn pivot(rows: &mut [Vec<f64>], row: usize, column: usize) {
    let mut lead = std::mem::take(&mut rows[row]);
    let by = std::mem::replace(&mut lead[column], -1.0);
    lead.iter_mut().for_each(|entry| *entry /= -by);
    for other in rows.iter_mut().filter(|other| !other.is_empty() && other[column] != 0.0) {
        let factor = std::mem::take(&mut other[column]);
        other.iter_mut().zip(&lead).for_each(|(entry, by)| *entry += factor * by);
    }
    rows[row] = lead;
}
