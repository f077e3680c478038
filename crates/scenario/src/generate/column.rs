//! How one made-up column's cells are drawn.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_inference::Rng;
use spillcheck_protocol::Name;
use spillcheck_table::{Decimal, Kind, Value};

use crate::secret::PriorFile;

pub(crate) const MAX_ROWS: usize = 10_000_000;

/// One of `sequence`, `cycle`, `values`, `labels`, `range`, `quantiles` and `dates` says how the
/// cells are made.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnFile {
    pub name: Name,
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
    /// Drawn from the numbers 1 to this.
    labels: Option<usize>,
    /// For `labels`: the shares of the first few. The others split what is left.
    shares: Option<Vec<f64>>,
    /// For `sequence` and `labels`: makes the cells text, with this before each number.
    prefix: Option<String>,
    /// Drawn uniformly from this range.
    range: Option<Vec<Decimal>>,
    /// Rising numbers. An equal share of the cells is drawn uniformly from each gap between two.
    quantiles: Option<Vec<Decimal>>,
    /// For `range` and `quantiles`: the decimal places. Default: as many as their numbers have.
    decimals: Option<u16>,
    /// As `quantiles`, of days written like 2024-04-03.
    dates: Option<Vec<String>>,
    /// The share of cells left missing.
    #[serde(default)]
    missing: f64,
    /// Make one cell for each person, which all their rows share.
    #[serde(default)]
    pub per_person: bool,
}

#[derive(Clone)]
pub(super) enum Source {
    /// The first code, and the step.
    Sequence(i128, i128),
    Cycle(Vec<i128>),
    /// Codes, and the running total of their weights.
    Weighted(Vec<i128>, Vec<f64>),
    Quantiles(Vec<i128>),
}

const MIXED: &str = "needs values that are all numbers or all text, like its secret's";

pub(super) fn between_quantiles(quantiles: &[i128], rng: &mut Rng) -> i128 {
    let gap = if quantiles.len() > 2 { rng.index(quantiles.len() - 1) } else { 0 };
    rng.between(quantiles[gap], quantiles[gap + 1])
}

impl ColumnFile {
    pub fn prior(&self) -> PriorFile {
        let ends = self.quantiles.as_ref().and_then(|all| Some(vec![*all.first()?, *all.last()?]));
        let labels = || self.labels.map(|count| self.numbered(1, count));
        PriorFile {
            range: self.range.clone().or(ends),
            values: self.values.clone().or_else(|| self.cycle.clone()).or_else(labels),
            tolerance: None,
        }
    }

    fn numbered(&self, first: i64, count: usize) -> Vec<Value> {
        let label = |number: i128| match &self.prefix {
            Some(prefix) => format!("{prefix}{number}").as_str().into(),
            None => Value::whole(number),
        };
        (i128::from(first)..).take(count).map(label).collect()
    }

    fn check_keys(&self) -> Result<(), &'static str> {
        let (sequence, labels) = (self.sequence.is_some(), self.labels.is_some());
        let (cycle, values) = (self.cycle.is_some(), self.values.is_some());
        let (range, quantiles) = (self.range.is_some(), self.quantiles.is_some());
        let sources = [sequence, cycle, values, labels, range, quantiles, self.dates.is_some()];
        let flaws = [
            (
                sources.into_iter().filter(|&given| given).count() != 1,
                "needs exactly one of `sequence`, `cycle`, `values`, `labels`, `range`, `quantiles` and `dates`",
            ),
            (
                self.each.is_some_and(|each| each == 0 || !(sequence || cycle)),
                "takes `each` only with `sequence` or `cycle`, and above 0",
            ),
            (!(0.0..1.0).contains(&self.missing), "needs a `missing` share from 0 to below 1"),
            (self.weights.is_some() && !values, "takes `weights` only with `values`"),
            (self.shares.is_some() && !labels, "takes `shares` only with `labels`"),
            (self.labels > Some(MAX_ROWS), "takes at most 10,000,000 `labels`"),
            (
                self.prefix
                    .as_ref()
                    .is_some_and(|prefix| prefix.len() > 64 || !(sequence || labels)),
                "takes a `prefix` of up to 64 bytes, only with `sequence` or `labels`",
            ),
            (
                self.decimals.is_some() && !(range || quantiles),
                "takes `decimals` only with `range` or `quantiles`",
            ),
        ];
        flaws.into_iter().find(|(present, _)| *present).map_or(Ok(()), |(_, cause)| Err(cause))
    }

    pub fn compile(&self, rows: usize, planted: &[Value]) -> Result<(Kind, Source), &'static str> {
        self.check_keys()?;
        if let Some(dates) = &self.dates {
            return calendar(dates, planted);
        }
        let spread = self.range.as_ref().or(self.quantiles.as_ref());
        let own: Vec<_> = match (self.sequence, self.labels, spread) {
            (Some(first), ..) => self.numbered(first, if self.prefix.is_some() { rows } else { 1 }),
            (_, Some(count), _) => self.numbered(1, count),
            (.., Some(numbers)) => numbers.iter().copied().map(Value::Number).collect(),
            _ => self.cycle.iter().chain(&self.values).flatten().cloned().collect(),
        };
        let places = self.decimals.map(|places| Value::Number(Decimal::new(0, places)));
        let kind = Kind::holding(own.iter().chain(planted).chain(&places)).ok_or(MIXED)?;
        let codes: Vec<_> =
            own.iter().map(|value| kind.code(value)).collect::<Option<_>>().ok_or(MIXED)?;
        let source = match (codes.as_slice(), kind.scale()) {
            ([], _) => return Err("needs at least one value"),
            ([first], Some(scale)) if self.sequence.is_some() => {
                Source::Sequence(*first, Decimal::from(1).floor_at(scale))
            }
            _ if self.sequence.is_some() || self.cycle.is_some() => Source::Cycle(codes),
            _ if self.range.is_some() && (codes.len() != 2 || !codes.is_sorted()) => {
                return Err("needs a `range` of [lowest, highest]");
            }
            _ if spread.is_some() && (codes.len() < 2 || !codes.is_sorted()) => {
                return Err("needs two or more rising `quantiles`");
            }
            _ if spread.is_some() => Source::Quantiles(codes),
            _ => {
                let totals = self.weights(codes.len())?.into_iter().scan(0.0, |total, weight| {
                    *total += weight;
                    Some(*total)
                });
                Source::Weighted(codes, totals.collect())
            }
        };
        Ok((kind, source))
    }

    fn weights(&self, count: usize) -> Result<Vec<f64>, &'static str> {
        let (weights, flaw) = match &self.shares {
            Some(shares) => {
                let others = count.saturating_sub(shares.len());
                let rest = (1.0 - shares.iter().sum::<f64>()) / others as f64;
                let weights = shares.iter().copied().chain(std::iter::repeat_n(rest, others));
                (weights.collect(), "needs `shares` above 0 that leave some for its other labels")
            }
            None => (
                self.weights.clone().unwrap_or_else(|| vec![1.0; count]),
                "needs one weight above 0 for each value",
            ),
        };
        let sound = |weight: &f64| *weight > 0.0 && weight.is_finite();
        if weights.len() == count && weights.iter().all(sound) { Ok(weights) } else { Err(flaw) }
    }

    /// The cell of the row, or the person, at `position`.
    pub fn draw(&self, source: &Source, position: usize, rng: &mut Rng) -> Option<i128> {
        let turn = position / self.each.unwrap_or(1);
        let code = match source {
            Source::Sequence(first, step) => first + step * turn as i128,
            Source::Cycle(codes) => codes[turn % codes.len()],
            Source::Quantiles(quantiles) => between_quantiles(quantiles, rng),
            Source::Weighted(codes, totals) => {
                let point = rng.unit() * totals[totals.len() - 1];
                codes[totals.partition_point(|&total| total < point).min(codes.len() - 1)]
            }
        };
        (self.missing == 0.0 || rng.unit() >= self.missing).then_some(code)
    }
}

/// Every day from the first to the last is a word, so a range of codes is a range of days.
fn calendar(dates: &[String], planted: &[Value]) -> Result<(Kind, Source), &'static str> {
    let flaw = "needs two or more rising `dates`, written like 2024-04-03";
    let day = |text: &String| text.parse::<Date>().ok().filter(|day| day.year() > 0);
    let days: Vec<_> = dates.iter().map(day).collect::<Option<_>>().ok_or(flaw)?;
    let ([first, .., last], true) = (days.as_slice(), days.is_sorted()) else { return Err(flaw) };
    let word = |day: &Date| Value::from(day.to_string().as_str());
    let all = first.series(jiff::Span::new().days(1)).take_while(|day| day <= last);
    let words: Vec<_> = all.map(|day| word(&day)).collect();
    let kind = Kind::holding(words.iter().chain(planted)).ok_or(MIXED)?;
    let codes = days.iter().map(|day| kind.code(&word(day))).collect::<Option<_>>().ok_or(flaw)?;
    Ok((kind, Source::Quantiles(codes)))
}
