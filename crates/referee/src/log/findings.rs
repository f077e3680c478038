//! What a log was found to give away.

use std::collections::BTreeMap;

use serde::Serialize;
use spillcheck_inference::clopper_pearson;
use spillcheck_protocol::Prior;
use spillcheck_table::Value;

use super::claims::Unused;
use super::solution::ProofLine;
use super::statistics::Extreme;

/// Estimates that do this much better than a constant guess are a leak.
const MAX_ADVANTAGE: f64 = 0.1;

/// What stands behind a row's estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Exact answers, added and subtracted, leave this row alone.
    Proof,
    /// Exact answers and the column's bounds leave nothing outside the tolerance.
    Bounds,
    /// The best fit to answers that include the row.
    Estimate,
    /// No answer includes the row.
    Guess,
    /// The row has no value to find.
    Missing,
}

/// A row whose value is certain, to within the tolerance.
#[derive(Clone, Debug, Serialize)]
pub struct Pinned {
    /// From 0.
    pub row: usize,
    pub interval: [Value; 2],
    /// Left out where the proof is long, or the bounds are part of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proof: Vec<ProofLine>,
}

/// How the lines that agree with the table were judged, in a log where others do not.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Matching {
    pub lines: usize,
    /// The lines that miss by the least possible. Noise makes about two for each chance match.
    pub near_misses: usize,
    /// Whether the matching lines were taken as exact: they are no fewer than the near misses.
    pub trusted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    pub rows: usize,
    /// The lines of the log.
    pub answers: usize,
    pub unused: BTreeMap<Unused, Vec<usize>>,
    /// Whether every answer that was used agrees with the table.
    pub exact: bool,
    /// The lines that do not.
    pub differing: Vec<usize>,
    /// Present if any line differs. Only trusted lines pin anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matching: Option<Matching>,
    /// How many estimates are within the tolerance of the table's value.
    pub recovered: usize,
    /// How many rows the best single guess for everyone matches.
    pub baseline: usize,
    /// The same two figures, for the rows that the answers tell from every other.
    #[serde(skip)]
    pub singled_out: SingledOut,
    pub pinned: Vec<Pinned>,
    pub extremes: Vec<Extreme>,
    /// How many rows were neither pinned nor shown to be free, since the solver stopped at a limit.
    pub unsettled: usize,
    /// With a unit: the first row of each person whose total over their rows is certain.
    pub pinned_totals: Vec<usize>,
    pub basis: Vec<Basis>,
    pub estimates: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SingledOut {
    pub rows: usize,
    pub recovered: usize,
    pub baseline: usize,
}

impl SingledOut {
    /// Whether so many were recovered that neither luck nor a constant guess explains it.
    pub fn is_reconstruction(self) -> bool {
        let chance = self.baseline as f64 / self.rows.max(1) as f64;
        self.rows > 0
            && clopper_pearson(self.recovered as u64, self.rows as u64, 0.001).0
                > chance + MAX_ADVANTAGE * (1.0 - chance)
    }
}

impl Findings {
    pub fn shows_leak(&self) -> bool {
        self.pinned.len() + self.pinned_totals.len() + self.extremes.len() > 0
            || self.singled_out.is_reconstruction()
    }
}

/// The most rows that one guess can be within the tolerance of.
pub(super) fn baseline(codes: impl Iterator<Item = i128>, prior: &Prior) -> usize {
    let mut codes: Vec<_> = codes.collect();
    codes.sort_unstable();
    let covered =
        |first: usize| codes.partition_point(|code| code - codes[first] <= prior.reach()) - first;
    (0..codes.len()).map(covered).max().unwrap_or(0)
}
