//! Private columns from which a secret one can be predicted, such as a base pay and a bonus. They
//! matter only where the secret keeps its real value.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use spillcheck_inference::Cholesky;
use spillcheck_table::{Column, Table};

use super::column::ColumnModel;
use crate::{Name, Prior};

/// Columns are a proxy if knowing them gives at least this advantage.
const LEAST_ADVANTAGE: f64 = 0.05;
const MAX_ROWS: usize = 2000;
const MAX_TERMS: usize = 6;
/// A value is looked up only if so many rows agree on it.
const LEAST_AGREEING: usize = 3;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proxy {
    pub columns: Vec<Name>,
    /// Of a guess from their exact values, over one from the public columns.
    pub advantage: f64,
    predictor: Predictor,
}

#[derive(Clone, Debug, PartialEq)]
enum Predictor {
    /// Strata of the one column.
    Strata(Box<ColumnModel>),
    /// The secret's code for each code of the one column.
    Lookup(BTreeMap<i128, i128>),
    /// A weight on each column's code, and then a constant.
    Linear(Vec<f64>),
}

impl Proxy {
    /// The best predictor of the secret from each of `others`, and from the numeric ones together,
    /// where it does better than `blind`. `strata` fits the secret on one column.
    pub(super) fn all(
        (table, prior): (&Table, &Prior),
        (blind, others): (&ColumnModel, &[&Column]),
        strata: impl Fn(&Name) -> Option<ColumnModel>,
    ) -> Vec<Self> {
        let Some(secret) = table.column(&blind.column) else { return Vec::new() };
        let valued = table.live() & &secret.present();
        let rows = Vec::from_iter(valued.iter().step_by(valued.len().div_ceil(MAX_ROWS).max(1)));
        let wins = |proxy: &Self| {
            let is_won = |&&row: &&usize| {
                let person = table.people().of_row(row);
                let rows = person.map_or(1, |it| table.people().rows_of(it).count());
                let reach = prior.reach() / prior.parts(rows, table.people().has_periods()) as i128;
                proxy
                    .likeliest(table, row, reach)
                    .zip(secret.code(row))
                    .is_some_and(|(low, code)| (low..=low + reach).contains(&code))
            };
            rows.iter().filter(is_won).count() as f64 / rows.len() as f64
        };
        let unrated = |columns: &[&Column], predictor| Self {
            columns: columns.iter().map(|it| it.name().clone()).collect(),
            advantage: 0.0,
            predictor,
        };
        let baseline = wins(&unrated(&[], Predictor::Strata(blind.clone().into())));
        let best = |columns: &[&Column], predictors: Vec<Option<Predictor>>| {
            let rated = predictors.into_iter().flatten().map(|predictor| {
                let proxy = unrated(columns, predictor);
                Self { advantage: (wins(&proxy) - baseline) / (1.0 - baseline), ..proxy }
            });
            rated
                .max_by(|a, b| a.advantage.total_cmp(&b.advantage))
                .filter(|it| it.advantage >= LEAST_ADVANTAGE)
        };
        let alone = others.iter().map(|&column| {
            let by_strata = strata(column.name()).map(|it| Predictor::Strata(it.into()));
            best(
                &[column],
                vec![
                    by_strata,
                    Some(lookup(column, secret, &rows)),
                    linear(&[column], secret, &rows),
                ],
            )
        });
        let numeric = others.iter().copied().filter(|it| it.kind().scale().is_some());
        let numeric: Vec<_> = numeric.take(MAX_TERMS).collect();
        let together =
            (numeric.len() > 1).then(|| best(&numeric, vec![linear(&numeric, secret, &rows)]));
        alone.chain(together).flatten().collect()
    }

    /// The first code of the likeliest run of the secret's codes that are at most `reach` apart.
    /// `table` needs only the proxy's columns.
    pub fn likeliest(&self, table: &Table, row: usize, reach: i128) -> Option<i128> {
        let code = |name: &Name| table.column(name)?.code(row);
        match &self.predictor {
            Predictor::Strata(model) => Some(model.likeliest(table, row, reach)),
            Predictor::Lookup(codes) => Some(codes.get(&code(self.columns.first()?)?)? - reach / 2),
            Predictor::Linear(weights) => {
                let terms = self.columns.iter().map(code).chain([Some(1)]).zip(weights);
                let sum: Option<f64> =
                    terms.map(|(code, weight)| Some(code? as f64 * weight)).sum();
                Some(sum?.round() as i128 - reach / 2)
            }
        }
    }

    pub(super) fn to_json(&self) -> Json {
        let form = match self.predictor {
            Predictor::Strata(_) => "strata",
            Predictor::Lookup(_) => "lookup",
            Predictor::Linear(_) => "linear",
        };
        json!({"columns": self.columns, "form": form})
    }
}

/// For each value of `column`, the secret that most of its rows share.
fn lookup(column: &Column, secret: &Column, rows: &[usize]) -> Predictor {
    let mut pairs: Vec<_> =
        rows.iter().filter_map(|&row| column.code(row).zip(secret.code(row))).collect();
    pairs.sort_unstable();
    let shared = pairs.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
        let commonest = alike.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        (commonest.len() >= LEAST_AGREEING.max(alike.len() / 2 + 1)).then_some(commonest[0])
    });
    Predictor::Lookup(shared.collect())
}

/// By least squares.
fn linear(columns: &[&Column], secret: &Column, rows: &[usize]) -> Option<Predictor> {
    columns.iter().chain([&secret]).try_for_each(|it| it.kind().scale().map(drop))?;
    let line = |&row: &usize| {
        let codes = columns.iter().map(|it| it.code(row)).chain([Some(1), secret.code(row)]);
        codes.map(|code| Some(code? as f64)).collect::<Option<Vec<_>>>()
    };
    let (lines, terms) = (Vec::from_iter(rows.iter().filter_map(line)), columns.len() + 1);
    let product = |a: usize, b: usize| lines.iter().map(|line| line[a] * line[b]).sum::<f64>();
    let with_secret = Vec::from_iter((0..terms).map(|at| product(at, terms)));
    Some(Predictor::Linear(Cholesky::new(terms, product).inverse_times(&with_secret)))
}
