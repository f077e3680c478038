//! A public multiplier of a private column: a rate on a public number, or an index by period.

use std::collections::BTreeMap;

use spillcheck_table::{Column, Table};

use super::tree::MIN_STRATUM;
use crate::Name;

/// A factor is kept if it leaves less than this share of the variance.
const LEFT: f64 = 0.2;
const MAX_LEVELS: usize = 64;

/// A row's value is its factor times a draw from its stratum.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Factor {
    pub column: Name,
    pub form: FactorForm,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum FactorForm {
    /// The column's code, over this typical one.
    Proportional(f64),
    /// One for each code. A person's rows stand in these ratios.
    Levels(BTreeMap<i128, f64>),
}

impl Factor {
    /// The one that explains most of `private` in these rows, if any explains much.
    pub fn fit(
        table: &Table,
        public: &[&Column],
        private: &Column,
        rows: &[usize],
    ) -> Option<Self> {
        private.kind().scale()?;
        let numeric = public.iter().filter(|column| column.kind().scale().is_some());
        let rates = numeric.filter_map(|column| proportional(column, private, rows));
        let pairs = successive(table, private, rows);
        let indexes = public.iter().filter_map(|column| levels(column, private, &pairs));
        let best = rates.chain(indexes).min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|(left, _)| *left < LEFT).map(|(_, factor)| factor)
    }

    pub fn of_row(&self, table: &Table, row: usize) -> f64 {
        let code = table.column(&self.column).and_then(|column| column.code(row));
        let factor = code.and_then(|code| match &self.form {
            FactorForm::Proportional(typical) => Some(code as f64 / typical),
            FactorForm::Levels(levels) => levels.get(&code).copied(),
        });
        factor.filter(|&factor| factor > 0.0).unwrap_or(1.0)
    }
}

fn squares(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.map(|number| number * number).sum()
}

fn proportional(column: &Column, private: &Column, rows: &[usize]) -> Option<(f64, Factor)> {
    let cell = |&row: &usize| Some((column.code(row)? as f64, private.code(row)? as f64));
    let cells: Vec<_> = rows.iter().filter_map(cell).collect();
    let mean = |of: fn(&(f64, f64)) -> f64| cells.iter().map(of).sum::<f64>() / cells.len() as f64;
    let (x, y) = (mean(|it| it.0), mean(|it| it.1));
    let left = squares(cells.iter().map(|it| it.1 - it.0 * y / x))
        / squares(cells.iter().map(|it| it.1 - y));
    let factor = Factor {
        column: column.name().clone(),
        form: FactorForm::Proportional(super::tree::rough(x)),
    };
    (x > 0.0 && left.is_finite()).then_some((left, factor))
}

/// Each pair of one person's rows that follow each other, and have values above 0.
fn successive(table: &Table, private: &Column, rows: &[usize]) -> Vec<[usize; 2]> {
    let valued =
        rows.iter().filter(|&&row| table.people().unit().is_some() && private.code(row) > Some(0));
    let mut rows: Vec<_> =
        valued.filter_map(|&row| Some((table.people().of_row(row)?, row))).collect();
    rows.sort_unstable();
    rows.windows(2)
        .filter(|pair| pair[0].0 == pair[1].0)
        .map(|pair| [pair[0].1, pair[1].1])
        .collect()
}

fn levels(column: &Column, private: &Column, pairs: &[[usize; 2]]) -> Option<(f64, Factor)> {
    let ratio = |pair: &[usize; 2]| {
        private.code(pair[1]).unwrap_or(1) as f64 / private.code(pair[0]).unwrap_or(1) as f64
    };
    let codes = |pair: &[usize; 2]| column.code(pair[0]).zip(column.code(pair[1]));
    let mut steps = BTreeMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|pair| steps.entry(codes(pair)).or_default().push(ratio(pair)));
    // Each level follows from one before it, by the median of enough people's ratios.
    let steps = steps.into_iter().filter(|(_, ratios)| ratios.len() >= MIN_STRATUM).filter_map(
        |(codes, mut ratios)| {
            ratios.sort_unstable_by(f64::total_cmp);
            Some((codes?, ratios[ratios.len() / 2]))
        },
    );
    let steps: Vec<_> = steps.take(MAX_LEVELS).collect();
    let mut levels = BTreeMap::from([(steps.first()?.0.0, 1.0)]);
    for &((from, to), ratio) in steps.iter().cycle().take(steps.len() * steps.len()) {
        match (levels.get(&from), levels.get(&to)) {
            (Some(&level), None) => levels.insert(to, level * ratio),
            (None, Some(&level)) => levels.insert(from, level / ratio),
            _ => None,
        };
    }
    levels.values_mut().for_each(|level| *level = (*level * 1e4).round() / 1e4);
    let foreseen = |pair| {
        codes(pair)
            .and_then(|(from, to)| Some(levels.get(&to)? / levels.get(&from)?))
            .unwrap_or(1.0)
    };
    let left = squares(pairs.iter().map(|pair| ratio(pair) - foreseen(pair)))
        / squares(pairs.iter().map(|pair| ratio(pair) - 1.0));
    left.is_finite()
        .then(|| (left, Factor { column: column.name().clone(), form: FactorForm::Levels(levels) }))
}
