//! Turns the totals into equations over the cells that the subsets cut, and fits those.

use spillcheck_inference::{Bounds, Constraint, ConstraintSystem, Decoder, Equation, Unknown};
use spillcheck_protocol::Distribution;
use spillcheck_table::{Partition, RowSet};

use super::measurement::{LinearMeasurement, SubsetTotal};
use crate::plan::FilterPlanner;

/// L1 beats least squares on Laplace noise, once there are this many answers for each unknown.
const ANSWERS_FOR_L1: usize = 8;
/// With more cells, certain answers are only fitted: elimination would be slower, and add little.
const MAX_ELIMINATED: usize = 16;

/// Each target's value of the measurement's quantity.
pub(super) fn estimates(
    planner: &FilterPlanner,
    measurement: &LinearMeasurement,
    mut subsets: Vec<SubsetTotal>,
) -> Vec<f64> {
    let (prior, policy) = (measurement.prior, &planner.spec().policy);
    let (share, counts) = (1.0 / prior.count() as f64, measurement.counts());
    let ((low, high), (mean, variance)) = match counts {
        true => ((0, 1), (share, share * (1.0 - share))),
        false => (prior.bounds(), prior.moments()),
    };
    // A value stands in each of a person's rows, or else is their total.
    let repeats = counts || !prior.is_total(planner.spec().has_periods());
    let copies = |rows: &RowSet| if repeats { rows.len() as f64 } else { 1.0 };

    // Takes out the rows whose values the attacker was told.
    if let Some(column) = planner.known_column(prior) {
        for subset in &mut subsets {
            let others = &subset.rows - &planner.targeted;
            subset.total -= match measurement.counted() {
                Some(code) => column.between(code, code, &others).len() as f64,
                None => column.sum(&others) as f64,
            };
            subset.rows -= &others;
        }
    }
    let sets = planner.targets.iter().chain(subsets.iter().map(|subset| &subset.rows));
    let cells = Partition::of(planner.table.height(), sets);
    let owner = |cell| planner.targets.iter().position(|rows| rows.contains(cells.first_row(cell)));
    let owners: Vec<_> = (0..cells.len()).map(owner).collect();

    // The others are real people, who need not follow the prior or keep within its ends.
    let (sum, count) = subsets.iter().fold((mean, 1.0), |(sum, count), subset| {
        (sum + subset.total, count + subset.rows.len() as f64)
    });
    let unknown = |(cell, owner): (usize, &Option<usize>)| {
        let size = cells.size(cell) as f64;
        match owner.map(|target| &planner.targets[target]) {
            Some(rows) => {
                let part = copies(rows) * size / rows.len() as f64;
                let (low, high) = (low as f64 * part, high as f64 * part);
                Unknown { low, high, centre: mean * part, variance: variance * part * part }
            }
            None => Unknown {
                low: if counts { 0.0 } else { f64::NEG_INFINITY },
                high: if counts && planner.knows_rows() { size } else { f64::INFINITY },
                centre: size * sum / count,
                variance: variance * if planner.knows_rows() { size } else { 1e3 * size * size },
            },
        }
    };
    let unknowns: Vec<_> = owners.iter().enumerate().map(unknown).collect();

    let noise = subsets.iter().map(|subset| subset.variance).fold(0.0, f64::max);
    let equation = |subset: &SubsetTotal| Equation {
        terms: cells.terms(&subset.rows),
        total: subset.total,
        weight: if subset.variance > 0.0 { (noise / subset.variance).sqrt() } else { 1.0 },
    };
    let equations: Vec<_> = subsets.iter().map(equation).collect();
    let is_laplace = policy.privacy.is_some()
        || policy.noise.is_some_and(|noise| noise.distribution == Distribution::Laplace);
    let decoder = match is_laplace && equations.len() >= ANSWERS_FOR_L1 * unknowns.len() {
        true => Decoder::L1,
        false => Decoder::LeastSquares,
    };
    let certain = subsets.iter().filter(|it| it.is_certain && cells.len() <= MAX_ELIMINATED);
    let certain = certain.map(|it| Constraint {
        terms: cells.terms(&it.rows),
        bounds: Bounds::exactly(it.total as i128),
    });
    let system = ConstraintSystem::new(vec![Bounds::ANY; cells.len()], certain.collect());
    let found = system.fit(decoder, unknowns, equations, noise);

    let mut estimates = vec![0.0; planner.targets.len()];
    for (owner, value) in owners.iter().zip(found) {
        if let Some(target) = *owner {
            estimates[target] += value / copies(&planner.targets[target]);
        }
    }
    estimates
}
