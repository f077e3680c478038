//! The totals measured so far for one prior, and what follows from them.

use num_traits::ToPrimitive;
use spillcheck_inference::{Bounds, Cholesky, Constraint, ConstraintSystem, Rational};
use spillcheck_protocol::{Knowledge, Observations, Prior};
use spillcheck_table::{Partition, RowSet};

use super::{Total, TotalQuery, useful_asks};
use crate::plan::{FilterPlanner, Goal};

pub(super) struct KnownTotals<'a> {
    planner: &'a FilterPlanner<'a>,
    prior: &'a Prior,
    /// Synthetic rows that fall in a secret bucket. The bucket's real rows are all targets.
    hypothetical_rows: RowSet,
    entries: Vec<Entry>,
    /// Each set that got an inexact answer, and how often.
    asked: Vec<(RowSet, usize)>,
    /// How many real rows have a value, for each row planned on, once a count has told.
    pub density: Option<f64>,
}

/// All that is known of the total of some rows of unknown value.
struct Entry {
    rows: RowSet,
    total: i128,
    /// How far later measurements have moved the estimate from `total`.
    drift: f64,
    variance: f64,
}

/// An unbiased estimate of a code. Its variance is infinite if nothing bears on it.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub code: f64,
    pub variance: f64,
}

impl<'a> KnownTotals<'a> {
    pub fn new(planner: &'a FilterPlanner<'a>, prior: &'a Prior) -> Self {
        let bucket = planner.spec().secret.counted().filter(|_| !planner.knows_rows());
        let bucket = bucket.and_then(|bucket| bucket.rows(&planner.table).ok());
        let hypothetical_rows =
            bucket.map_or(planner.targeted.emptied(), |rows| &rows - &planner.targeted);
        let (entries, asked) = (Vec::new(), Vec::new());
        Self { planner, prior, hypothetical_rows, entries, asked, density: None }
    }

    /// Whether the attacker already knows what everyone but the targets adds to a total.
    pub fn knows_others(&self) -> bool {
        match self.prior.column {
            Some(_) => self.planner.briefing.knowledge == Knowledge::AllButTarget,
            None => self.planner.knows_rows(),
        }
    }

    fn unknown(&self, rows: &RowSet) -> RowSet {
        if self.knows_others() {
            rows & &self.planner.targeted
        } else {
            rows - &self.hypothetical_rows
        }
    }

    /// Enters the total in a reply to `query` about `rows`. Returns whether it held one.
    pub fn record(&mut self, query: &TotalQuery, rows: &RowSet, reply: &Observations) -> bool {
        // Two sets that differ by a target must get counts that differ by exactly the target.
        let own = self.planner.targeted.common(rows);
        let others = ((rows.len() - own) as f64 * self.density.unwrap_or(1.0)).round() as usize;
        let total = query.read(reply, own + others, &self.planner.spec().policy);
        total.map(|total| self.enter(query, rows, total)).is_some()
    }

    pub fn enter(&mut self, query: &TotalQuery, rows: &RowSet, measured: Total) {
        let Total { mut total, variance } = measured;
        if self.is_spent(rows) {
            return;
        }
        match self.asked.iter_mut().find(|(own, _)| own == rows) {
            Some((_, times)) => *times += 1,
            None if variance > 0.0 => self.asked.push((rows.clone(), 1)),
            None => {}
        }
        let unknown = self.unknown(rows);
        if self.knows_others() {
            total -= query.known_total(&self.planner.table, &(rows - &unknown));
        }
        match self.entries.iter_mut().find(|entry| entry.rows == unknown) {
            Some(entry) if variance > 0.0 => {
                let weight = entry.variance / (entry.variance + variance);
                entry.drift += weight * (total.saturating_sub(entry.total) as f64 - entry.drift);
                entry.variance = weight * variance;
            }
            Some(entry) => *entry = Entry { rows: unknown, total, drift: 0.0, variance },
            None => self.entries.push(Entry { rows: unknown, total, drift: 0.0, variance }),
        }
    }

    /// The total of a set's unknown rows, if it was read exactly.
    pub fn exact(&self, rows: &RowSet) -> Option<i128> {
        let unknown = self.unknown(rows);
        let entry = self.exact_entries().find(|entry| entry.rows == unknown);
        entry.map(|entry| entry.total).or(unknown.is_empty().then_some(0))
    }

    /// Whether asking for this set's total would tell nothing new.
    pub fn is_spent(&self, rows: &RowSet) -> bool {
        let most = useful_asks(self.planner.spec(), self.prior);
        self.exact(rows).is_some()
            || self.asked.iter().any(|(own, times)| *times >= most && own == rows)
    }

    pub fn measured_sets(&self) -> usize {
        self.entries.len()
    }

    /// Drops a set's total, so that it is in no solution and may be asked for by another filter.
    pub fn forget(&mut self, rows: &RowSet) {
        self.entries.retain(|entry| entry.rows != *rows);
    }

    fn exact_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.variance == 0.0)
    }

    /// The exact totals as equations over the cells that their sets cut, and the goal's cells.
    fn system(&self, goal: Goal) -> Option<(ConstraintSystem, Vec<i8>)> {
        self.exact_entries().next()?;
        let sets = [goal.rows].into_iter().chain(self.exact_entries().map(|entry| &entry.rows));
        let cells = Partition::of(self.planner.table.height(), sets);
        let equation = |entry: &Entry| Constraint {
            terms: cells.terms(&entry.rows),
            bounds: Bounds::exactly(entry.total),
        };
        let equations = self.exact_entries().map(equation).collect();
        let system = ConstraintSystem::new(vec![Bounds::ANY; cells.len()], equations);
        Some((system, cells.indicator(goal.rows)))
    }

    /// The goal's code, if the exact totals determine it. On synthetic rows the equations may be
    /// wrong, which a code outside the prior shows.
    pub fn solve(&self, goal: Goal) -> Option<i128> {
        let (system, cells) = self.system(goal)?;
        let code = code_of(goal, whole(system.value(&cells)?))?;
        (self.planner.knows_rows() || self.prior.contains(code)).then_some(code)
    }

    /// What the exact totals make of the goal's code, and the weight of each set that they use.
    pub fn prove(&self, goal: Goal) -> Option<(i128, Vec<(RowSet, Rational)>)> {
        let ((system, cells), exact) = (self.system(goal)?, Vec::from_iter(self.exact_entries()));
        let weights = system.proof(&cells, &Vec::from_iter(0..exact.len()))?;
        let total = weights.iter().map(|(at, weight)| weight * whole(exact[*at].total)).sum();
        let code = code_of(goal, total)?;
        Some((code, weights.into_iter().map(|(at, it)| (exact[at].rows.clone(), it)).collect()))
    }

    /// The best linear estimate of each goal's code. It takes the targets to follow the prior,
    /// and the others to vary as widely around an unknown mean.
    pub fn estimate(&self, goals: &[Goal]) -> Vec<Estimate> {
        let (mean, variance) = self.prior.moments();
        let share = |goal: &Goal, rows: &RowSet| {
            (rows.common(goal.rows) * goal.copies()) as f64 / goal.rows.len() as f64
        };
        let shares: Vec<Vec<_>> = self
            .entries
            .iter()
            .map(|entry| goals.iter().map(|goal| share(goal, &entry.rows)).collect())
            .collect();
        let others: Vec<_> =
            self.entries.iter().map(|entry| &entry.rows - &self.planner.targeted).collect();
        let overlaps = overlaps(&others);
        let sizes: Vec<_> = others.iter().map(|rows| rows.len() as f64).collect();
        let covariance = |i: usize, j: usize| {
            let targets: f64 = shares[i].iter().zip(&shares[j]).map(|(a, b)| a * b).sum();
            let noise = if i == j { self.entries[i].variance } else { 0.0 };
            variance * (targets + overlaps[i][j] + sizes[i] * sizes[j]) + noise
        };
        let factor = Cholesky::new(self.entries.len(), covariance);
        let residual = |i: usize| {
            self.entries[i].total as f64 + self.entries[i].drift
                - mean * (sizes[i] + shares[i].iter().sum::<f64>())
        };
        let residuals: Vec<_> = (0..self.entries.len()).map(residual).collect();
        let estimate = |goal: usize| {
            let covariances: Vec<_> = shares.iter().map(|shares| variance * shares[goal]).collect();
            let (shift, explained) = factor.condition(&covariances, &residuals);
            // A flat prior does not pull a guess towards its middle, as a Gaussian one would.
            let gain = variance / explained;
            match explained > 0.0 {
                true => Estimate {
                    code: mean + shift * gain,
                    variance: variance * (gain - 1.0).max(1e-12),
                },
                false => Estimate { code: mean, variance: f64::INFINITY },
            }
        };
        (0..goals.len()).map(estimate).collect()
    }
}

fn whole(number: i128) -> Rational {
    Rational::from_integer(number.into())
}

/// The code nearest to what gives the goal's rows this total.
fn code_of(goal: Goal, total: Rational) -> Option<i128> {
    (total / whole(goal.copies() as i128)).round().to_integer().to_i128()
}

/// How many rows each set shares with itself and each earlier one.
fn overlaps(sets: &[RowSet]) -> Vec<Vec<f64>> {
    let Some(mut seen) = sets.first().map(RowSet::emptied) else { return Vec::new() };
    let line = |(at, set): (usize, &RowSet)| {
        let shared = set & &seen;
        seen |= set;
        let common = |other: &RowSet| shared.common(other) as f64;
        sets[..at].iter().map(common).chain([set.len() as f64]).collect()
    };
    sets.iter().enumerate().map(line).collect()
}
