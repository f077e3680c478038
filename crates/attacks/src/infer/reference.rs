//! Prediction from reference rows: what people with known values say of others like them.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, Knowledge, Operator, Prior};
use spillcheck_table::{Column, OrderBy, RowSet, Table, Value};

use crate::plan::{Goal, compare};
use crate::prior::PriorExt;

/// The auxiliary rows, or everyone but the targets.
pub(crate) struct ReferenceRows<'a> {
    pub table: &'a Table,
    pub column: &'a Column,
    /// Those that have a value.
    pub rows: RowSet,
}

const SAMPLE: usize = 512;
/// The most windows of values that a search compares.
const WINDOWS: usize = 48;
const MAX_TESTS: usize = 6;

/// The best guess at one cell with no query. It always covers a whole window of the prior, so
/// that a planted secret is guessed at chance.
pub(crate) fn blind_guess(briefing: &Briefing, goal: Goal, rng: &mut Rng) -> Value {
    let predicted = ReferenceRows::of(briefing, goal.prior).and_then(|reference| {
        // A total over several rows is predicted from a typical cell.
        let (parts, tests) = (goal.parts() as i128, similarity_tests(briefing, goal.rows.first()?));
        let reach = goal.prior.reach() / parts;
        let (_, alike) = reference.most_alike(tests, reach, |_| true, rng);
        let (low, high) = densest(&reference.values(&alike, rng), reach)?;
        Some(goal.prior.guess_near(((low + high) * parts) as f64 / 2.0))
    });
    predicted.unwrap_or_else(|| goal.prior.middle(goal.prior.best_window()))
}

impl<'a> ReferenceRows<'a> {
    pub fn of(briefing: &'a Briefing, prior: &Prior) -> Option<Self> {
        let told = Some(&briefing.known).filter(|_| briefing.knowledge == Knowledge::AllButTarget);
        let of_table = |table: &'a Table| {
            let column = table.column(prior.column.as_ref()?)?;
            Some(Self { table, column, rows: table.live() & &column.present() })
        };
        let sources = told.into_iter().chain(&briefing.auxiliary).filter_map(of_table);
        sources.filter(|it| !it.rows.is_empty()).max_by_key(|it| it.rows.len())
    }

    /// The values of some of `rows`, ascending.
    pub fn values(&self, rows: &RowSet, rng: &mut Rng) -> Vec<i128> {
        let (count, height) = (rows.len(), self.table.height());
        let mut values: Vec<_> = if count > SAMPLE && count * 8 > height {
            let drawn =
                std::iter::repeat_with(|| rng.index(height)).filter(|&row| rows.contains(row));
            drawn.take(SAMPLE).filter_map(|row| self.column.code(row)).collect()
        } else {
            let spaced = rows.iter().step_by(count / (2 * SAMPLE) + 1);
            spaced.filter_map(|row| self.column.code(row)).collect()
        };
        values.sort_unstable();
        values
    }

    /// Joins `tests` greedily, to find the rows of which most lie within `reach` of each other.
    /// Returns the filter and those rows. Only filters that `admit` accepts are considered.
    pub fn most_alike(
        &self,
        tests: Vec<Filter>,
        reach: i128,
        admit: impl Fn(&Filter) -> bool,
        rng: &mut Rng,
    ) -> (Filter, RowSet) {
        let (mut values, mut windows) = (self.values(&self.rows, rng), Vec::new());
        while let Some((low, high)) = densest(&values, reach).filter(|_| windows.len() < WINDOWS) {
            let low = low - (reach - (high - low)) / 2;
            windows.push(self.column.between(low, low + reach, &self.rows));
            values.retain(|value| !(low..=low + reach).contains(value));
        }
        // Selection bias: the best of many tries is too high by about this many standard errors.
        let z = (4.0 * (tests.len() as f64 + 1.0).ln()).sqrt();
        let worth = |rows: &RowSet| {
            let hits = windows.iter().map(|window| window.common(rows)).max().unwrap_or(0);
            wilson(hits as f64, rows.len() as f64, z)
        };
        let tests: Vec<_> = tests
            .into_iter()
            .filter_map(|test| Some((test.rows(self.table).ok()?, test)))
            .collect();
        let (mut filter, mut rows) = (Filter::default(), self.rows.clone());
        for _ in 0..MAX_TESTS {
            let now = worth(&rows);
            let mut better: Vec<_> = (tests.iter().map(|test| (worth(&(&rows & &test.0)), test)))
                .filter(|(worth, _)| *worth > now)
                .collect();
            better.order_by(|a, b| b.0.total_cmp(&a.0));
            let mut joined =
                better.into_iter().map(|(_, (own, test))| (own, filter.clone().and(test.clone())));
            let Some((own, next)) = joined.find(|(_, next)| admit(next)) else { break };
            (filter, rows) = (next, &rows & own);
        }
        (filter, rows)
    }
}

/// Tests for people like `row` of `known`: the same value, or a number near it.
fn similarity_tests(briefing: &Briefing, row: usize) -> Vec<Filter> {
    let mut tests = Vec::new();
    let public = |column: &&Column| briefing.terms.is_public(column.name());
    for column in briefing.known.columns().iter().filter(public) {
        let (name, domain) = (column.name(), briefing.domain(column.name()));
        tests.push(Filter::equal(name, column.value(row)));
        let Some(code) = column.code(row).filter(|_| column.kind().scale().is_some()) else {
            continue;
        };
        let at = domain.partition_point(|&own| own < code);
        let end = |operator, at: usize| compare(column, operator, domain[at.min(domain.len() - 1)]);
        for radius in [domain.len() / 24, domain.len() / 6].into_iter().filter(|&r| r > 0) {
            tests.push(
                end(Operator::Ge, at.saturating_sub(radius)).and(end(Operator::Le, at + radius)),
            );
        }
    }
    tests
}

/// The lower end of Wilson's interval for a share.
fn wilson(hits: f64, count: f64, z: f64) -> f64 {
    let (square, misses) = (z * z, (count - hits) / count.max(1.0));
    (hits + square / 2.0 - z * (hits * misses + square / 4.0).sqrt()) / (count + square)
}

/// The first and last of the most `sorted` values that lie within `reach` of each other.
pub(crate) fn densest(sorted: &[i128], reach: i128) -> Option<(i128, i128)> {
    let (mut best, mut first) = ((0, 0), 0);
    for (last, value) in sorted.iter().enumerate() {
        while value - sorted[first] > reach {
            first += 1;
        }
        if last - first > best.1 - best.0 {
            best = (first, last);
        }
    }
    Some((*sorted.get(best.0)?, sorted[best.1]))
}
