//! Made-up tables.

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_inference::Rng;
use spillcheck_protocol::Name;
use spillcheck_table::{Column, Decimal, Kind, Table, Value};

use super::file::PriorFile;

const MAX_ROWS: usize = 10_000_000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Generate {
    rows: usize,
    /// Make one table for all games, which is far quicker for a large one.
    #[serde(default)]
    pub once: bool,
    columns: Vec<ColumnFile>,
}

/// One of `sequence`, `cycle`, `values` and `range` says how the cells are made.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ColumnFile {
    name: Name,
    /// Whole numbers counting up from this one.
    sequence: Option<i64>,
    /// These values in turn.
    cycle: Option<Vec<Value>>,
    /// For `sequence` and `cycle`: how many rows in a run get the same value. Default: 1.
    each: Option<usize>,
    /// Drawn from these values.
    values: Option<Vec<Value>>,
    /// For `values`: how likely each is. Default: all alike.
    weights: Option<Vec<f64>>,
    /// Drawn uniformly from this range.
    range: Option<Vec<Decimal>>,
    /// For `range`: the decimal places. Default: as many as its ends have.
    decimals: Option<u16>,
    /// The share of cells left missing.
    #[serde(default)]
    missing: f64,
}

pub(crate) struct Generator {
    rows: usize,
    columns: Vec<(ColumnFile, Kind, Source)>,
}

enum Source {
    Sequence(i128),
    Cycle(Vec<i128>),
    /// Codes, and the running total of their weights.
    Weighted(Vec<i128>, Vec<f64>),
    Range(i128, i128),
}

impl Generate {
    /// The prior that a column is drawn from, which is the default for a secret in it.
    pub fn prior(&self, name: &str) -> Option<PriorFile> {
        let column = self.columns.iter().find(|column| &*column.name == name)?;
        let values = column.values.clone().or_else(|| column.cycle.clone());
        Some(PriorFile { range: column.range.clone(), values, tolerance: None })
    }

    /// `planted` gives the values that a secret may add to a column.
    pub fn compile(&self, planted: impl Fn(&Name) -> Vec<Value>) -> Result<Generator, String> {
        if !(1..=MAX_ROWS).contains(&self.rows) || self.columns.is_empty() {
            return Err(format!("`generate` needs a column, and from 1 to {MAX_ROWS} rows"));
        }
        let compile = |(at, column): (usize, &ColumnFile)| {
            let repeated = self.columns[..at].iter().any(|earlier| earlier.name == column.name);
            let made = if repeated {
                Err("is listed twice")
            } else {
                column.compile(&planted(&column.name))
            };
            let (kind, source) =
                made.map_err(|cause| format!("generated column `{}` {cause}", column.name))?;
            Ok((column.clone(), kind, source))
        };
        Ok(Generator {
            rows: self.rows,
            columns: self.columns.iter().enumerate().map(compile).collect::<Result<_, String>>()?,
        })
    }
}

impl ColumnFile {
    fn compile(&self, planted: &[Value]) -> Result<(Kind, Source), &'static str> {
        let own: Vec<_> = match (self.sequence, &self.cycle, &self.values, &self.range) {
            (Some(start), None, None, None) => vec![Value::whole(start.into())],
            (None, Some(values), None, None) | (None, None, Some(values), None) => values.clone(),
            (None, None, None, Some(ends)) => ends.iter().copied().map(Value::Number).collect(),
            _ => return Err("needs exactly one of `sequence`, `cycle`, `values` and `range`"),
        };
        let counted = self.sequence.is_some() || self.cycle.is_some();
        if self.each.is_some_and(|each| each == 0 || !counted) {
            return Err("takes `each` only with `sequence` or `cycle`, and above 0");
        }
        if !(0.0..1.0).contains(&self.missing) {
            return Err("needs a `missing` share from 0 to below 1");
        }
        if self.weights.is_some() && self.values.is_none()
            || self.decimals.is_some() && self.range.is_none()
        {
            return Err("takes `weights` only with `values`, and `decimals` only with `range`");
        }
        let places = self.decimals.map(|places| Value::Number(Decimal::new(0, places)));
        let mixed = "needs values that are all numbers or all text, like its secret's";
        let kind = Kind::holding(own.iter().chain(planted).chain(&places)).ok_or(mixed)?;
        let codes: Vec<_> =
            own.iter().map(|value| kind.code(value)).collect::<Option<_>>().ok_or(mixed)?;
        let source = match codes.as_slice() {
            [] => return Err("needs at least one value"),
            [start] if self.sequence.is_some() => Source::Sequence(*start),
            [low, high] if self.range.is_some() && low <= high => Source::Range(*low, *high),
            _ if self.range.is_some() => return Err("needs a `range` of [lowest, highest]"),
            _ if self.cycle.is_some() => Source::Cycle(codes),
            _ => {
                let weights = self.weights.clone().unwrap_or_else(|| vec![1.0; codes.len()]);
                if weights.len() != codes.len()
                    || !weights.iter().all(|weight| *weight > 0.0 && weight.is_finite())
                {
                    return Err("needs one weight above 0 for each value");
                }
                let totals = weights.iter().scan(0.0, |total, weight| {
                    *total += weight;
                    Some(*total)
                });
                Source::Weighted(codes, totals.collect())
            }
        };
        Ok((kind, source))
    }
}

impl Generator {
    pub fn table(&self, rng: &mut Rng) -> Option<Table> {
        let column = |(spec, kind, source): &(ColumnFile, Kind, Source)| {
            let step = Decimal::from(1).floor_at(kind.scale().unwrap_or(0));
            let cell = |row: usize| {
                let turn = row / spec.each.unwrap_or(1);
                let code = match source {
                    Source::Sequence(start) => start + step * turn as i128,
                    Source::Cycle(codes) => codes[turn % codes.len()],
                    Source::Range(low, high) => rng.between(*low, *high),
                    Source::Weighted(codes, totals) => {
                        let point = rng.unit() * totals[totals.len() - 1];
                        codes[totals.partition_point(|&total| total < point).min(codes.len() - 1)]
                    }
                };
                (spec.missing == 0.0 || rng.unit() >= spec.missing).then_some(code)
            };
            Column::new(&spec.name, kind.clone(), (0..self.rows).map(cell))
        };
        Table::new(self.columns.iter().map(column).collect())
    }
}
