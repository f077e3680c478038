use spillcheck_inference::Rng;
use spillcheck_table::{Column, Table};

use super::Histogram;
use crate::{Filter, Name, Operator};

/// People with like public values, and the rough distribution of one private column among them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stratum {
    /// The strata of a column are disjoint, and hold every row between them.
    pub filter: Filter,
    /// Its share of all rows.
    pub share: f64,
    /// The share of its rows that have no value.
    pub missing: f64,
    pub values: Histogram,
    pub steadiness: Steadiness,
}

/// How one person's rows differ from each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Steadiness {
    /// The share of a row's variance that all of a person's rows have in common.
    pub correlation: f64,
    /// The chance that a row has the same value as the person's row before.
    pub unchanged: f64,
}

impl Stratum {
    /// Everyone, with independent values.
    pub fn of(values: Histogram) -> Self {
        let (filter, steadiness) = (Filter::default(), Steadiness::default());
        Self { filter, share: 1.0, missing: 0.0, values, steadiness }
    }

    /// Another row of a person who has the value `first`, as a difference from it. It has the
    /// variance that `correlation` leaves, and is often 0 where values seldom change.
    pub fn change(&self, variance: f64, rng: &mut Rng) -> f64 {
        let Steadiness { correlation, unchanged } = self.steadiness;
        // Two rows are equal if neither has changed.
        let changes = (1.0 - unchanged.sqrt()).max(0.01);
        let size = (variance * (1.0 - correlation) / changes).sqrt();
        if rng.unit() < changes { size * rng.gaussian() } else { 0.0 }
    }
}

/// A test on a public column that divides some rows in two.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Split {
    pub column: Name,
    /// The rows with a code from the first to the second pass.
    pub codes: (i128, i128),
}

impl Split {
    pub fn passes(&self, table: &Table, row: usize) -> bool {
        let code = table.column(&self.column).and_then(|column| column.code(row));
        code.is_some_and(|code| (self.codes.0..=self.codes.1).contains(&code))
    }

    /// `within`, and the side of this split that passes or fails.
    pub fn narrow(&self, within: &Filter, column: &Column, passing: bool) -> Filter {
        let operator = match (self.codes.0 == i128::MIN, passing) {
            (true, true) => Operator::Le,
            (true, false) => Operator::Gt,
            (false, true) => Operator::Eq,
            (false, false) => Operator::Ne,
        };
        let mut test = Filter::test(&self.column, operator, column.kind().value(self.codes.1));
        if !passing && !column.is_complete() {
            test = Filter::any_of(vec![test, Filter::equal(&self.column, Default::default())]);
        }
        within.clone().and(test)
    }
}
