//! The totals learnt so far for one prior, and what follows from them.

use num_traits::ToPrimitive;
use spillcheck_inference::{Cholesky, Rational, combination};
use spillcheck_protocol::{Knowledge, Prior, Support};
use spillcheck_table::{Partition, RowSet};

use super::meter::Reading;
use super::{Goal, Scout};

pub(super) struct Ledger<'a> {
    scout: &'a Scout<'a>,
    prior: &'a Prior,
    targeted: RowSet,
    /// Each set's rows of unknown value, and their total.
    entries: Vec<(RowSet, Reading)>,
}

impl<'a> Ledger<'a> {
    pub fn new(scout: &'a Scout<'a>, prior: &'a Prior) -> Self {
        let targeted =
            scout.targets.iter().fold(scout.table.live().emptied(), |all, rows| &all | rows);
        Self { scout, prior, targeted, entries: Vec::new() }
    }

    /// Whether the attacker already knows what everyone but the targets adds to a total.
    fn knows_others(&self) -> bool {
        match self.prior.column {
            Some(_) => self.scout.briefing.knowledge == Knowledge::AllButTarget,
            None => self.scout.knows_rows(),
        }
    }

    fn unknown(&self, rows: &RowSet) -> RowSet {
        if self.knows_others() { rows & &self.targeted } else { rows.clone() }
    }

    pub fn enter(&mut self, rows: &RowSet, mut reading: Reading) {
        let unknown = self.unknown(rows);
        let known = rows - &unknown;
        let column = self.prior.column.as_ref().and_then(|name| self.scout.table.column(name));
        reading.total -= column.map_or_else(|| known.len() as i128, |column| column.sum(&known));
        self.entries.push((unknown, reading));
    }

    /// Whether asking for this set's total would tell nothing new.
    pub fn has_exact(&self, rows: &RowSet) -> bool {
        let unknown = self.unknown(rows);
        unknown.is_empty()
            || self.entries.iter().any(|(own, reading)| reading.variance == 0.0 && *own == unknown)
    }

    /// A listed value stands in each of a person's rows; a ranged one is their total.
    fn copies(&self, goal: &Goal) -> usize {
        if matches!(self.prior.support, Support::Listed(_)) { goal.rows.len() } else { 1 }
    }

    /// The goal's code, if the exact totals determine it.
    pub fn solve(&self, goal: &Goal) -> Option<i128> {
        let exact: Vec<_> =
            self.entries.iter().filter(|(_, reading)| reading.variance == 0.0).collect();
        exact.first()?;
        let sets = || exact.iter().map(|(rows, _)| rows);
        let cells = Partition::of(self.scout.table.height(), [goal.rows].into_iter().chain(sets()));
        let vectors: Vec<_> = sets().map(|rows| cells.indicator(rows)).collect();
        let whole = |number: i128| Rational::from_integer(number.into());
        let weights = combination(&vectors, &cells.indicator(goal.rows))?;
        let total: Rational =
            weights.into_iter().map(|(at, weight)| weight * whole(exact[at].1.total)).sum();
        (total / whole(self.copies(goal) as i128)).round().to_integer().to_i128()
    }

    /// The best linear estimate of each goal's code. It takes the targets to follow the prior,
    /// and the others to spread as widely around a mean that has to be learnt too.
    pub fn estimate(&self, goals: &[Goal]) -> Vec<f64> {
        let (mean, variance) = self.prior.moments();
        let share = |goal: &Goal, rows: &RowSet| {
            (rows.common(goal.rows) * self.copies(goal)) as f64 / goal.rows.len() as f64
        };
        let shares: Vec<Vec<_>> = self
            .entries
            .iter()
            .map(|(rows, _)| goals.iter().map(|goal| share(goal, rows)).collect())
            .collect();
        let others: Vec<_> = self.entries.iter().map(|(rows, _)| rows - &self.targeted).collect();
        let sizes: Vec<_> = others.iter().map(|rows| rows.len() as f64).collect();
        let covariance = |i: usize, j: usize| {
            let targets: f64 = shares[i].iter().zip(&shares[j]).map(|(a, b)| a * b).sum();
            let noise = if i == j { self.entries[i].1.variance } else { 0.0 };
            variance * (targets + others[i].common(&others[j]) as f64 + sizes[i] * sizes[j]) + noise
        };
        let factor = Cholesky::new(self.entries.len(), covariance);
        let surprise = |i: usize| {
            self.entries[i].1.total as f64 - mean * (sizes[i] + shares[i].iter().sum::<f64>())
        };
        let surprises: Vec<_> = (0..self.entries.len()).map(surprise).collect();
        let estimate = |goal: usize| {
            let covariances: Vec<_> = shares.iter().map(|shares| variance * shares[goal]).collect();
            let (shift, explained) = factor.condition(&covariances, &surprises);
            // A flat prior does not pull a guess towards its middle, as a Gaussian one would.
            if explained > 0.0 { mean + shift * variance / explained } else { mean }
        };
        (0..goals.len()).map(estimate).collect()
    }
}
