//! The totals learnt so far for one prior, and what follows from them.

use num_traits::ToPrimitive;
use spillcheck_inference::{Cholesky, Rational, combination};
use spillcheck_protocol::{Knowledge, Prior, Support};
use spillcheck_table::{Partition, RowSet};

use super::meter::Reading;
use super::{Goal, Meter, Scout, useful_asks};

pub(super) struct Ledger<'a> {
    scout: &'a Scout<'a>,
    prior: &'a Prior,
    targeted: RowSet,
    /// Stand-in rows that fall in a secret bucket. The real ones are all among `targeted`.
    phantoms: RowSet,
    entries: Vec<Entry>,
    /// Each set that got an inexact answer, and how often.
    asked: Vec<(RowSet, usize)>,
}

/// All that is known of the total of some rows of unknown value.
struct Entry {
    rows: RowSet,
    total: i128,
    /// How far later readings have moved the estimate from `total`.
    drift: f64,
    variance: f64,
}

/// An unbiased estimate of a code. Its variance is infinite if nothing bears on it.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub code: f64,
    pub variance: f64,
}

impl<'a> Ledger<'a> {
    pub fn new(scout: &'a Scout<'a>, prior: &'a Prior) -> Self {
        let nobody = scout.table.live().emptied();
        let targeted = scout.targets.iter().fold(nobody.clone(), |all, rows| &all | rows);
        let bucket = scout.spec().secret.bucket.as_ref().filter(|_| !scout.knows_rows());
        let bucket = bucket.and_then(|bucket| bucket.rows(&scout.table).ok());
        let phantoms = bucket.map_or(nobody, |rows| &rows - &targeted);
        Self { scout, prior, targeted, phantoms, entries: Vec::new(), asked: Vec::new() }
    }

    /// Whether the attacker already knows what everyone but the targets adds to a total.
    pub fn knows_others(&self) -> bool {
        match self.prior.column {
            Some(_) => self.scout.briefing.knowledge == Knowledge::AllButTarget,
            None => self.scout.knows_rows(),
        }
    }

    fn unknown(&self, rows: &RowSet) -> RowSet {
        if self.knows_others() { rows & &self.targeted } else { rows - &self.phantoms }
    }

    pub fn enter(
        &mut self,
        meter: &Meter,
        rows: &RowSet,
        Reading { mut total, variance }: Reading,
    ) {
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
            total -= meter.known_total(&self.scout.table, &(rows - &unknown));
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
        let entry =
            self.entries.iter().find(|entry| entry.variance == 0.0 && entry.rows == unknown);
        entry.map(|entry| entry.total).or(unknown.is_empty().then_some(0))
    }

    /// Whether asking for this set's total would tell nothing new.
    pub fn is_spent(&self, rows: &RowSet) -> bool {
        let most = useful_asks(self.scout.spec(), self.prior);
        self.exact(rows).is_some()
            || self.asked.iter().any(|(own, times)| *times >= most && own == rows)
    }

    /// A listed value stands in each of a person's rows; a ranged one is their total.
    fn copies(&self, goal: &Goal) -> usize {
        if matches!(self.prior.support, Support::Listed(_)) { goal.rows.len() } else { 1 }
    }

    /// The goal's code, if the exact totals determine it. On stand-in rows that may rest on a bet,
    /// which a code outside the prior shows to be lost.
    pub fn solve(&self, goal: &Goal) -> Option<i128> {
        let (code, _) = self.derive(goal)?;
        (self.scout.knows_rows() || self.prior.contains(code)).then_some(code)
    }

    /// Drops a set's total, so that it is in no solution and may be asked for in other words.
    pub fn forget(&mut self, rows: &RowSet) {
        self.entries.retain(|entry| entry.rows != *rows);
    }

    /// What the exact totals make of the goal's code, and the weight of each set that they use.
    pub fn derive(&self, goal: &Goal) -> Option<(i128, Vec<(RowSet, Rational)>)> {
        let exact: Vec<_> = self.entries.iter().filter(|entry| entry.variance == 0.0).collect();
        exact.first()?;
        let sets = || exact.iter().map(|entry| &entry.rows);
        let cells = Partition::of(self.scout.table.height(), [goal.rows].into_iter().chain(sets()));
        let vectors: Vec<_> = sets().map(|rows| cells.indicator(rows)).collect();
        let whole = |number: i128| Rational::from_integer(number.into());
        let weights = combination(&vectors, &cells.indicator(goal.rows))?;
        let total: Rational =
            weights.iter().map(|(at, weight)| weight * whole(exact[*at].total)).sum();
        let code = (total / whole(self.copies(goal) as i128)).round().to_integer().to_i128()?;
        let used = weights.into_iter().map(|(at, weight)| (exact[at].rows.clone(), weight));
        Some((code, used.collect()))
    }

    /// The best linear estimate of each goal's code. It takes the targets to follow the prior,
    /// and the others to spread as widely around a mean that has to be learnt too.
    pub fn estimate(&self, goals: &[Goal]) -> Vec<Estimate> {
        let (mean, variance) = self.prior.moments();
        let share = |goal: &Goal, rows: &RowSet| {
            (rows.common(goal.rows) * self.copies(goal)) as f64 / goal.rows.len() as f64
        };
        let shares: Vec<Vec<_>> = self
            .entries
            .iter()
            .map(|entry| goals.iter().map(|goal| share(goal, &entry.rows)).collect())
            .collect();
        let others: Vec<_> =
            self.entries.iter().map(|entry| &entry.rows - &self.targeted).collect();
        let overlaps = overlaps(&others);
        let sizes: Vec<_> = others.iter().map(|rows| rows.len() as f64).collect();
        let covariance = |i: usize, j: usize| {
            let targets: f64 = shares[i].iter().zip(&shares[j]).map(|(a, b)| a * b).sum();
            let noise = if i == j { self.entries[i].variance } else { 0.0 };
            variance * (targets + overlaps[i][j] + sizes[i] * sizes[j]) + noise
        };
        let factor = Cholesky::new(self.entries.len(), covariance);
        let surprise = |i: usize| {
            self.entries[i].total as f64 + self.entries[i].drift
                - mean * (sizes[i] + shares[i].iter().sum::<f64>())
        };
        let surprises: Vec<_> = (0..self.entries.len()).map(surprise).collect();
        let estimate = |goal: usize| {
            let covariances: Vec<_> = shares.iter().map(|shares| variance * shares[goal]).collect();
            let (shift, explained) = factor.condition(&covariances, &surprises);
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

/// How many rows each set shares with itself and each earlier one. Small sets skip most words.
fn overlaps(sets: &[RowSet]) -> Vec<Vec<f64>> {
    let Some(mut seen) = sets.first().map(RowSet::emptied) else { return Vec::new() };
    let line = |(at, set): (usize, &RowSet)| {
        let shared = set & &seen;
        seen |= set;
        let words: Vec<_> =
            shared.words().iter().enumerate().filter(|(_, word)| **word != 0).collect();
        let common = |other: &RowSet| match 4 * words.len() > other.words().len() {
            true => shared.common(other) as f64,
            false => words
                .iter()
                .map(|&(at, word)| (word & other.words()[at]).count_ones())
                .sum::<u32>()
                .into(),
        };
        sets[..at].iter().map(common).chain([set.len() as f64]).collect()
    };
    sets.iter().enumerate().map(line).collect()
}
