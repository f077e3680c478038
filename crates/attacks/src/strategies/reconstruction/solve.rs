//! Turns the totals into equations over groups that they cannot tell apart, and decodes those.

use spillcheck_inference::{Decoder, Equation, Unknown};
use spillcheck_protocol::{Distribution, Knowledge, Support};
use spillcheck_table::{Partition, RowSet};

use super::gauge::{Gauge, Sample};
use crate::kit::Scout;

/// L1 beats least squares on Laplace noise, once there are this many answers for each unknown.
const ANSWERS_FOR_L1: usize = 8;

/// Each target's value of the gauge's quantity.
pub(super) fn estimates(scout: &Scout, gauge: &Gauge, samples: &[Sample]) -> Vec<f64> {
    let (prior, policy) = (gauge.prior, &scout.spec().policy);
    let share = 1.0 / prior.count() as f64;
    let ((low, high), (mean, variance)) = match gauge.counts() {
        true => ((0, 1), (share, share * (1.0 - share))),
        false => (prior.bounds(), prior.moments()),
    };
    // A listed value stands in each of a person's rows; a ranged one is their total.
    let repeats = gauge.counts() || matches!(prior.support, Support::Listed(_));
    let copies = |rows: &RowSet| if repeats { rows.len() as f64 } else { 1.0 };

    let targeted = scout.targets.iter().fold(scout.table.live().emptied(), |all, rows| &all | rows);
    let samples: Vec<_> =
        samples.iter().map(|sample| less_known(scout, gauge, sample, &targeted)).collect();
    let sets = scout.targets.iter().chain(samples.iter().map(|sample| &sample.rows));
    let cells = Partition::of(scout.table.height(), sets);
    let firsts: Vec<_> = (0..cells.len()).map(|cell| cells.first_row(cell)).collect();
    let owners: Vec<_> = firsts
        .iter()
        .map(|&row| scout.targets.iter().position(|rows| rows.contains(row)))
        .collect();

    // The others are real people, who need not follow the prior or keep within its ends.
    let (sum, count) = samples.iter().fold((mean, 1.0), |(sum, count), sample| {
        (sum + sample.total, count + sample.rows.len() as f64)
    });
    let unknown = |(cell, owner): (usize, &Option<usize>)| {
        let size = cells.size(cell) as f64;
        match owner.map(|target| &scout.targets[target]) {
            Some(rows) => {
                let part = copies(rows) * size / rows.len() as f64;
                let (low, high) = (low as f64 * part, high as f64 * part);
                Unknown { low, high, centre: mean * part, variance: variance * part * part }
            }
            None => Unknown {
                low: if gauge.counts() { 0.0 } else { f64::NEG_INFINITY },
                high: if gauge.counts() && scout.knows_rows() { size } else { f64::INFINITY },
                centre: size * sum / count,
                variance: variance * if scout.knows_rows() { size } else { 1e3 * size * size },
            },
        }
    };
    let unknowns: Vec<_> = owners.iter().enumerate().map(unknown).collect();

    let noise = samples.iter().map(|sample| sample.variance).fold(0.0, f64::max);
    let equation = |sample: &Sample| Equation {
        terms: (0..)
            .zip(&firsts)
            .filter(|(_, row)| sample.rows.contains(**row))
            .map(|(cell, _)| (cell, 1))
            .collect(),
        total: sample.total,
        weight: if sample.variance > 0.0 { (noise / sample.variance).sqrt() } else { 1.0 },
    };
    let equations: Vec<_> = samples.iter().map(equation).collect();
    let is_laplace = policy.privacy.is_some()
        || policy.noise.is_some_and(|noise| noise.distribution == Distribution::Laplace);
    let decoder = match is_laplace && equations.len() >= ANSWERS_FOR_L1 * unknowns.len() {
        true => Decoder::L1,
        false => Decoder::LeastSquares,
    };
    let found = decoder.decode(&unknowns, &equations, noise);

    let mut estimates = vec![0.0; scout.targets.len()];
    for (owner, value) in owners.iter().zip(found) {
        if let Some(target) = *owner {
            estimates[target] += value / copies(&scout.targets[target]);
        }
    }
    estimates
}

/// The sample without the rows whose values the attacker was told.
fn less_known(scout: &Scout, gauge: &Gauge, sample: &Sample, targeted: &RowSet) -> Sample {
    let column = gauge.prior.column.as_ref().and_then(|name| scout.table.column(name));
    let Some(column) = column.filter(|_| scout.briefing.knowledge == Knowledge::AllButTarget)
    else {
        return Sample { rows: sample.rows.clone(), ..*sample };
    };
    let others = &sample.rows - targeted;
    let known = match gauge.counted() {
        Some(code) => column.between(code, code, &others).len() as f64,
        None => column.sum(&others) as f64,
    };
    Sample { rows: &sample.rows & targeted, total: sample.total - known, ..*sample }
}
