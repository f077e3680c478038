//! What a log of released answers gives away about one column.
//!
//! Answers become claims about sums, claims about one quantity are solved together, and each row
//! gets what all of those say. The secret's cells are read only afterwards, to score the result.

mod claims;

mod rows;
mod solution;
mod statistics;

use std::collections::BTreeMap;

use serde::Serialize;
use spillcheck_inference::Bounds;
use spillcheck_protocol::{Name, Prior, Query};
use spillcheck_table::{Column, RowSet, Table, Value};

use claims::{Claim, Quantity, Reader, Statement};
use solution::Solution;

#[allow(deprecated)]
pub use crate::compat::log::Step;
pub use claims::Unused;
pub use solution::ProofLine;
pub use spillcheck_inference::Decoder;

/// The claims of the lines read so far.
pub struct Log<'a> {
    reader: Reader<'a>,
    secret: &'a Column,
    claims: BTreeMap<Quantity, Vec<Claim>>,
    statistics: Vec<statistics::Line>,
    answers: usize,
    unused: BTreeMap<Unused, Vec<usize>>,
}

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
    pub pinned: Vec<Pinned>,
    /// With a unit: the first row of each person whose total over their rows is certain.
    pub pinned_totals: Vec<usize>,
    pub basis: Vec<Basis>,
    pub estimates: Vec<Value>,
}

impl<'a> Log<'a> {
    /// An empty log about `secret`, all of whose values lie in `prior`.
    pub fn new(table: &'a Table, public: &'a [Name], secret: &'a Column, prior: &'a Prior) -> Self {
        let present = &*secret.present() & table.live();
        let reader = Reader { table, public, secret: secret.name(), prior, present };
        Self {
            reader,
            secret,
            claims: BTreeMap::new(),
            statistics: Vec::new(),
            answers: 0,
            unused: BTreeMap::new(),
        }
    }

    /// Takes one answer to a query that is valid for the table. Fails if it has the wrong shape.
    pub fn enter(&mut self, line: usize, query: &Query, value: &Value) -> Result<(), String> {
        self.answers += 1;
        for reading in self.reader.read(line, query, value)? {
            match reading {
                Ok(Statement::Sum(quantity, claim)) => {
                    self.claims.entry(quantity).or_default().push(claim)
                }
                Ok(Statement::Statistic(aggregate, rows, seen)) => {
                    self.statistics.push((line, aggregate, rows, seen))
                }
                Err(why) => {
                    let lines = self.unused.entry(why).or_default();
                    lines.extend((lines.last() != Some(&line)).then_some(line));
                }
            }
        }
        Ok(())
    }

    /// Fails if the log is too large to solve.
    pub fn findings(mut self, decoder: Decoder) -> Result<Findings, String> {
        for line in statistics::add_claims(&self.statistics, self.reader.prior, &mut self.claims)? {
            self.unused.entry(Unused::NotLinear).or_default().push(line);
        }
        let (differing, matching) = self.compare();
        let solutions = self.solve(decoder, differing.is_empty())?;
        let matching = (!differing.is_empty()).then_some(matching);
        // Estimates use every line, as a reader must. Certainty comes from the true ones alone.
        let sifted = match matching {
            Some(Matching { trusted: true, .. }) => {
                self.claims.retain(|_, claims| {
                    claims.retain(|claim| differing.binary_search(&claim.line).is_err());
                    !claims.is_empty()
                });
                Some(self.solve(decoder, true)?)
            }
            Some(_) => Some(Vec::new()),
            None => None,
        };
        let exact = sifted.as_ref().unwrap_or(&solutions);
        let Reader { table, prior, present, .. } = &self.reader;
        // True answers cannot disagree, and "nobody is pinned" must never come from a fault.
        if !exact.iter().all(Solution::is_consistent) {
            return Err("the answers match the table, but contradict each other".into());
        }
        let mut findings = Findings {
            rows: table.height(),
            answers: self.answers,
            unused: self.unused.clone(),
            exact: differing.is_empty(),
            differing,
            matching,
            recovered: 0,
            baseline: baseline(self.secret, prior),
            pinned: Vec::new(),
            pinned_totals: Vec::new(),
            basis: vec![Basis::Missing; table.height()],
            estimates: vec![Value::Null; table.height()],
        };
        let fallback = rows::fallback(&solutions, prior);
        for row in present.iter() {
            let found = rows::conclude(row, &solutions, prior);
            let code = found.as_ref().map_or(fallback, |found| found.code);
            let truth = self.secret.code(row).unwrap_or_default();
            findings.estimates[row] = prior.kind.value(code);
            findings.recovered += usize::from(2 * (code - truth).abs() <= prior.reach());
            let is_asked = found.is_some();
            let certain = if findings.exact { found } else { rows::conclude(row, exact, prior) };
            findings.basis[row] = match certain {
                _ if !is_asked => Basis::Guess,
                Some(rows::Found { low, high, proof, .. })
                    if high - low <= prior.reach() && (low..=high).contains(&truth) =>
                {
                    let basis = if proof.is_some() { Basis::Proof } else { Basis::Bounds };
                    let interval = [low, high].map(|code| prior.kind.value(code));
                    findings.pinned.push(Pinned {
                        row,
                        interval,
                        proof: proof.unwrap_or_default(),
                    });
                    basis
                }
                _ => Basis::Estimate,
            };
        }
        if table.people().unit().is_some() {
            findings.pinned_totals = self.pinned_totals(exact, &findings.basis);
        }
        Ok(findings)
    }

    fn solve(&self, decoder: Decoder, is_exact: bool) -> Result<Vec<Solution>, String> {
        let Reader { table, prior, .. } = &self.reader;
        let solve = |(quantity, claims): (&Quantity, &Vec<Claim>)| {
            Solution::of(quantity.clone(), claims, prior, table.height(), decoder, is_exact)
        };
        self.claims.iter().map(solve).collect()
    }

    /// The lines that differ from the table, ascending, and what to make of the rest.
    fn compare(&self) -> (Vec<usize>, Matching) {
        // How far off each line's worst claim is, in steps of its answer.
        let mut misses = BTreeMap::<usize, f64>::new();
        for (quantity, claims) in &self.claims {
            let codes = self.secret.codes().map(|code| code.map(|code| quantity.of(code)));
            let truth = Column::new("", spillcheck_table::Kind::WHOLE, codes);
            for claim in claims {
                let sum = truth.sum(&claim.plus) - truth.sum(&claim.minus);
                let Bounds { low, high } = claim.bounds.minus(Bounds::exactly(sum));
                let gap = low.unwrap_or(0).max(high.unwrap_or(0).saturating_neg());
                let worst = misses.entry(claim.line).or_default();
                *worst = worst.max(gap as f64 / claim.gain.max(1.0));
            }
        }
        let differing: Vec<_> =
            misses.iter().filter(|(_, miss)| **miss > 0.0).map(|(line, _)| *line).collect();
        let lines = misses.len() - differing.len();
        let near_misses = misses.values().filter(|&&miss| miss > 0.0 && miss <= 1.0).count();
        (differing, Matching { lines, near_misses, trusted: lines >= near_misses.max(1) })
    }

    fn pinned_totals(&self, solutions: &[Solution], basis: &[Basis]) -> Vec<usize> {
        let Reader { table, prior, present, .. } = &self.reader;
        let totals =
            solutions.iter().find(|own| own.quantity == Quantity::Code || prior.count() == 2);
        let is_pinned = |&first: &usize| {
            let Some(person) = table.people().of_row(first) else { return false };
            let own = || table.people().rows_of(person).filter(|&row| present.contains(row));
            own().next() == Some(first)
                && (own().all(|row| matches!(basis[row], Basis::Proof | Basis::Bounds))
                    || totals
                        .is_some_and(|totals| totals.fixes(&RowSet::of(table.height(), own()))))
        };
        present.iter().filter(is_pinned).collect()
    }
}

/// The most rows that one guess can be within the tolerance of.
fn baseline(secret: &Column, prior: &Prior) -> usize {
    let mut codes: Vec<_> = secret.codes().flatten().collect();
    codes.sort_unstable();
    let covered =
        |first: usize| codes.partition_point(|code| code - codes[first] <= prior.reach()) - first;
    (0..codes.len()).map(covered).max().unwrap_or(0)
}
