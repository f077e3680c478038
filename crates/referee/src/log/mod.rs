//! What a log of released answers gives away about one column.
//!
//! Answers become claims about sums, claims about one quantity are solved together, and each row
//! gets what all of those say. The secret's cells only check claims, say where more work could
//! pay, and score the result.

mod agreement;
mod claims;
mod fields;
mod findings;
mod linkage;
mod reader;
mod restatement;
mod rows;
mod solution;
mod statistics;
mod withheld;

use std::collections::BTreeMap;

use spillcheck_protocol::{Aggregate, Distortion, Linear, Name, Observation, Prior, Query};
use spillcheck_table::{Column, Decimal, RowSet, Table, Value};

use claims::{Claim, Quantity};
use findings::baseline;
use reader::{Reader, Reading, Statement};
use solution::Solution;
use withheld::Withheld;

#[allow(deprecated)]
pub use crate::compat::log::Step;
pub use claims::Unused;
pub use findings::{Basis, Findings, Matching, Pinned, SingledOut};
pub use restatement::restating_column;
pub use solution::ProofLine;
pub use spillcheck_inference::Decoder;
pub use statistics::Extreme;

/// The claims of the lines read so far.
pub struct Log<'a> {
    reader: Reader<'a>,
    secret: &'a Column,
    claims: BTreeMap<Quantity, Vec<Claim>>,
    statistics: Vec<statistics::Line>,
    withheld: Withheld,
    min_count: Option<u64>,
    answers: usize,
    unused: BTreeMap<Unused, Vec<usize>>,
}

impl<'a> Log<'a> {
    /// An empty log about `secret`, all of whose values lie in `prior`.
    pub fn new(table: &'a Table, public: &'a [Name], secret: &'a Column, prior: &'a Prior) -> Self {
        let present = &*secret.present() & table.live();
        let reader = Reader {
            table,
            public,
            secret: secret.name(),
            prior,
            present,
            distortion: Distortion::default(),
        };
        Self {
            reader,
            secret,
            claims: BTreeMap::new(),
            statistics: Vec::new(),
            withheld: Withheld::default(),
            min_count: None,
            answers: 0,
            unused: BTreeMap::new(),
        }
    }

    /// The answers that follow are the nearest multiples of `step`.
    pub fn set_rounding(&mut self, step: Option<Decimal>) {
        self.reader.distortion = Distortion::rounding(step);
    }

    /// A count is withheld if it is below this. Default: the smallest that is shown.
    pub fn set_min_count(&mut self, least: Option<u64>) {
        self.min_count = least;
    }

    /// Takes one answer to a query that is valid for the table. Fails if it has the wrong shape.
    pub fn enter(&mut self, line: usize, query: &Query, value: &Value) -> Result<(), String> {
        self.answers += 1;
        let readings = self.reader.read(line, query, value)?;
        let is_related = readings.iter().any(|it| matches!(it, Ok(Statement::Sum(..))));
        if let Ok(shown) = query.question.form().read(value)
            && is_related
            && query.question.aggregate().linear() == Some(Linear::Count)
        {
            let all = shown.keyed().iter().map(|it| it.1).chain([shown.of(None)]);
            all.filter_map(Observation::number)
                .for_each(|count| self.withheld.see(count.round_at(0)));
        }
        readings.into_iter().for_each(|reading| self.keep(line, reading));
        Ok(())
    }

    /// Takes one number about rows that are known. `runs` has the rows that would take part with
    /// each code, from the lowest, and `without_value` those that take part and have none.
    pub fn enter_over(
        &mut self,
        line: usize,
        aggregate: &Aggregate,
        (runs, without_value): (&[(i128, RowSet)], &RowSet),
        value: Decimal,
    ) -> Result<(), String> {
        self.answers += 1;
        let reading = self.reader.statement(
            line,
            aggregate,
            (runs, without_value),
            Observation::Value(value),
        )?;
        self.keep(line, reading);
        Ok(())
    }

    fn keep(&mut self, line: usize, reading: Reading) {
        match reading {
            Ok(Statement::Sum(quantity, claim)) => {
                self.claims.entry(quantity).or_default().push(claim)
            }
            Ok(Statement::Statistic(aggregate, rows, seen)) => {
                self.statistics.push((line, aggregate, rows, seen, self.reader.distortion))
            }
            Ok(Statement::Withheld(form)) => self.withheld.counts.push((line, form)),
            Err(why) => self.unused.entry(why).or_default().push(line),
        }
    }

    /// Fails if the log is too large to solve.
    pub fn findings(mut self, decoder: Decoder) -> Result<Findings, String> {
        for line in statistics::add_claims(&self.statistics, self.reader.prior, &mut self.claims)? {
            self.unused.entry(Unused::NotLinear).or_default().push(line);
        }
        for line in self.withheld.add_claims(self.min_count, self.secret, &mut self.claims) {
            self.keep(line, Err(Unused::Withheld));
        }
        for lines in self.unused.values_mut() {
            lines.sort_unstable();
            lines.dedup();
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
            baseline: baseline(self.secret.codes().flatten(), prior),
            singled_out: SingledOut::default(),
            extremes: statistics::extremes(&self.statistics, self.secret, prior),
            unsettled: exact.iter().map(|it| it.unsettled).max().unwrap_or(0),
            pinned: Vec::new(),
            pinned_totals: Vec::new(),
            basis: vec![Basis::Missing; table.height()],
            estimates: vec![Value::Null; table.height()],
        };
        let (fallback, mut alone) = (rows::fallback(&solutions, prior), Vec::new());
        for row in present.iter() {
            let found = rows::conclude(row, &solutions, prior);
            let code = found.as_ref().map_or(fallback, |found| found.code);
            let truth = self.secret.code(row).unwrap_or_default();
            findings.estimates[row] = prior.kind.value(code);
            let is_recovered = 2 * (code - truth).abs() <= prior.reach();
            findings.recovered += usize::from(is_recovered);
            alone.extend(
                solutions.iter().any(|it| it.singles_out(row)).then_some((truth, is_recovered)),
            );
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
        findings.singled_out = SingledOut {
            rows: alone.len(),
            recovered: alone.iter().filter(|it| it.1).count(),
            baseline: baseline(alone.iter().map(|it| it.0), prior),
        };
        if table.people().unit().is_some() {
            findings.pinned_totals = self.pinned_totals(exact, &findings.basis);
        }
        Ok(findings)
    }

    fn solve(&self, decoder: Decoder, is_exact: bool) -> Result<Vec<Solution>, String> {
        let Reader { table, prior, .. } = &self.reader;
        let solve = |(quantity, claims): (&Quantity, &Vec<Claim>)| {
            Solution::of(
                quantity.clone(),
                claims,
                prior,
                (self.secret, table.height()),
                decoder,
                is_exact,
            )
        };
        self.claims.iter().map(solve).collect()
    }

    /// The lines that differ from the table, ascending, and what to make of the rest.
    fn compare(&self) -> (Vec<usize>, Matching) {
        // How far off each line's worst claim is, in steps of its answer.
        let mut misses = BTreeMap::<usize, f64>::new();
        for (quantity, claims) in &self.claims {
            let truth = quantity.column(self.secret);
            for claim in claims {
                let worst = misses.entry(claim.line).or_default();
                *worst = worst.max(claim.miss(&truth) as f64 / claim.gain.max(1.0));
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
