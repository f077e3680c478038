//! What rows with known values say of the values of people like them.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, Knowledge, Operator, Prior};
use spillcheck_table::{Column, RowSet, Table};

/// The auxiliary rows, or everyone but the targets.
pub(crate) struct Study<'a> {
    pub table: &'a Table,
    pub column: &'a Column,
    /// Those that have a value.
    pub rows: RowSet,
}

const SAMPLE: usize = 512;
/// The most windows of values that a search compares.
const WINDOWS: usize = 48;
const MAX_TESTS: usize = 6;

impl<'a> Study<'a> {
    pub fn of(briefing: &'a Briefing, prior: &Prior) -> Option<Self> {
        let told = Some(&briefing.known).filter(|_| briefing.knowledge == Knowledge::AllButTarget);
        let study = |table: &'a Table| {
            let column = table.column(prior.column.as_ref()?)?;
            Some(Self { table, column, rows: table.live() & &column.present() })
        };
        let studies = told.into_iter().chain(&briefing.auxiliary).filter_map(study);
        studies.filter(|study| !study.rows.is_empty()).max_by_key(|study| study.rows.len())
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
        // The best of many tries flatters, by about this many standard errors.
        let caution = (4.0 * (tests.len() as f64 + 1.0).ln()).sqrt();
        let worth = |rows: &RowSet| {
            let hits = windows.iter().map(|window| window.common(rows)).max().unwrap_or(0);
            wilson(hits as f64, rows.len() as f64, caution)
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
            better.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut joined =
                better.into_iter().map(|(_, (own, test))| (own, filter.clone().and(test.clone())));
            let Some((own, next)) = joined.find(|(_, next)| admit(next)) else { break };
            (filter, rows) = (next, &rows & own);
        }
        (filter, rows)
    }

    /// Tests for people like `row` of `known`: the same value, or a number near it.
    pub fn likenesses(briefing: &Briefing, row: usize) -> Vec<Filter> {
        let mut tests = Vec::new();
        let public = |column: &&Column| briefing.terms.is_public(column.name());
        for column in briefing.known.columns().iter().filter(public) {
            let (name, domain) = (column.name(), briefing.domain(column.name()));
            tests.push(Filter::equal(name, column.value(row)));
            let Some(code) = column.code(row).filter(|_| column.kind().scale().is_some()) else {
                continue;
            };
            let at = domain.partition_point(|&own| own < code);
            let end = |operator, at: usize| {
                Filter::test(name, operator, column.kind().value(domain[at.min(domain.len() - 1)]))
            };
            for radius in [domain.len() / 24, domain.len() / 6].into_iter().filter(|&r| r > 0) {
                tests.push(
                    end(Operator::Ge, at.saturating_sub(radius))
                        .and(end(Operator::Le, at + radius)),
                );
            }
        }
        tests
    }
}

/// The lower end of Wilson's interval for a share.
fn wilson(hits: f64, count: f64, caution: f64) -> f64 {
    let (square, misses) = (caution * caution, (count - hits) / count.max(1.0));
    (hits + square / 2.0 - caution * (hits * misses + square / 4.0).sqrt()) / (count + square)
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
