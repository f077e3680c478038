use spillcheck_inference::Rng;
use spillcheck_table::{Decimal, Kind, Value};

use crate::spelling::spelled;
use crate::{Filter, Name, QueryError, unknown};

/// What the attacker is after, and what it is told of how that was drawn.
///
/// Every secret is a list of *cells*: for each target in turn, one for each prior.
#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub kind: SecretKind,
    pub priors: Vec<Prior>,
    /// The number of targets.
    pub size: usize,
    /// Where the secret is how many rows match this filter, or for `has`, whether a target's do.
    pub bucket: Option<Filter>,
}

spelled! {
    #[derive(Default)]
    SecretKind, "secret kind" {
        /// One person's value in one column.
        #[default]
        Scalar = "scalar",
        /// One person's values in several columns.
        Row = "row",
        /// Whether one person is in the table.
        Membership = "membership",
        /// Several people's values in one column, or the count of one histogram bucket.
        Vector = "vector",
        /// One person's values in 3 to 5 columns of any types.
        Structured = "structured",
        /// Whether any of one person's rows matches a filter.
        Has = "has",
    }
}

/// A uniform distribution over codes, and how close a guess must come.
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    /// `None` where the secret is a head count: membership, or a bucket.
    pub column: Option<Name>,
    pub kind: Kind,
    pub support: Support,
    pub tolerance: Decimal,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Support {
    /// Every code from the first to the second.
    Range(i128, i128),
    /// These codes, ascending.
    Listed(Vec<i128>),
}

impl Secret {
    /// The column that a `has` secret adds to its table: 1 in each row of those who have a match.
    /// No query can name it.
    pub const FLAG: &str = "(has)";

    /// Where the secret is how many rows match a filter, that filter.
    pub fn counted(&self) -> Option<&Filter> {
        self.bucket.as_ref().filter(|_| self.kind != SecretKind::Has)
    }

    /// Where the secret is whether any of a person's rows matches a filter, that filter.
    pub fn has(&self) -> Option<&Filter> {
        self.bucket.as_ref().filter(|_| self.kind == SecretKind::Has)
    }

    /// The columns that the filter of a `has` secret tests.
    pub fn carriers(&self) -> Vec<&Name> {
        self.has().map(Filter::columns).unwrap_or_default()
    }

    pub fn columns(&self) -> impl Iterator<Item = &Name> {
        self.priors.iter().filter_map(|prior| prior.column.as_ref())
    }

    pub fn prior(&self, column: &str) -> Option<&Prior> {
        self.priors.iter().find(|prior| prior.column.as_deref() == Some(column))
    }

    /// Whether the secret is which rows are in the table, not what their cells hold.
    pub fn is_head_count(&self) -> bool {
        self.columns().next().is_none()
    }

    /// Each cell's target, by position, and prior.
    pub fn cells(&self) -> impl Iterator<Item = (usize, &Prior)> {
        (0..self.size).flat_map(|target| self.priors.iter().map(move |prior| (target, prior)))
    }

    /// The success rate of the best guess made from the priors alone.
    pub fn chance(&self) -> f64 {
        self.cells().map(|(_, prior)| prior.chance()).product()
    }

    /// A value for each cell, in the shape that a guess takes.
    pub fn compose(&self, cells: Vec<Value>) -> Value {
        match self.kind {
            SecretKind::Scalar => cells.into_iter().next().unwrap_or_default(),
            SecretKind::Membership | SecretKind::Has => {
                Value::Bool(cells.first() == Some(&Value::whole(1)))
            }
            SecretKind::Vector => Value::List(cells),
            SecretKind::Row | SecretKind::Structured => {
                Value::Map(self.columns().map(|name| name.to_string()).zip(cells).collect())
            }
        }
    }

    /// A guess as one value for each cell; null where it leaves a cell open.
    pub fn decompose(&self, guess: &Value) -> Result<Vec<Value>, QueryError> {
        let wrong = |wanted: &str| Err(QueryError(format!("the guess must be {wanted}")));
        let cells = match (self.kind, guess) {
            (SecretKind::Scalar, Value::Null) => return wrong("a value, not null"),
            (SecretKind::Scalar, value) => vec![value.clone()],
            (SecretKind::Membership | SecretKind::Has, Value::Bool(present)) => {
                vec![Value::whole((*present).into())]
            }
            (SecretKind::Membership | SecretKind::Has, _) => return wrong("true or false"),
            (SecretKind::Vector, Value::List(cells)) if cells.len() == self.size => cells.clone(),
            (SecretKind::Vector, Value::Number(_)) if self.size == 1 => vec![guess.clone()],
            (SecretKind::Vector, _) => return wrong(&format!("a list of {}", self.size)),
            (_, Value::Map(entries)) => {
                if let Some((key, _)) = entries.iter().find(|(key, _)| self.prior(key).is_none()) {
                    return Err(QueryError(unknown(
                        "field",
                        key,
                        self.columns().map(|name| &**name),
                    )));
                }
                self.columns().map(|name| guess.get(name).cloned().unwrap_or_default()).collect()
            }
            _ => return wrong("an object with a key for each secret column"),
        };
        for ((_, prior), cell) in self.cells().zip(&cells) {
            if *cell != Value::Null && prior.kind.around(cell).is_none() {
                let place = prior.column.as_deref().unwrap_or("the count");
                return wrong(&format!("a {} for `{place}`", prior.kind.name()));
            }
        }
        Ok(cells)
    }

    /// The secret as a scenario would state it, with nothing left to a default.
    pub fn describe(&self) -> Value {
        let mut entries = vec![("kind".into(), self.kind.name().into())];
        match (self.kind, self.priors.as_slice()) {
            (SecretKind::Membership | SecretKind::Has, _) => {}
            (SecretKind::Scalar | SecretKind::Vector, [prior]) => entries.extend(prior.describe()),
            _ => {
                let names = self.columns().cloned().map(Value::Text).collect();
                let field = |(name, prior): (&Name, &Prior)| {
                    (name.to_string(), Value::Map(prior.describe().skip(1).collect()))
                };
                entries.push(("columns".into(), Value::List(names)));
                entries.push((
                    "priors".into(),
                    Value::Map(self.columns().zip(&self.priors).map(field).collect()),
                ));
            }
        }
        match &self.bucket {
            Some(filter) if self.has().is_some() => {
                entries.push(("has".into(), filter.clone().into()))
            }
            Some(bucket) => entries.push(("bucket".into(), bucket.clone().into())),
            None if self.kind == SecretKind::Vector => {
                entries.push(("size".into(), Value::whole(self.size as i128)))
            }
            None => {}
        }
        Value::Map(entries)
    }
}

impl Prior {
    /// Whether a code is a person's total over their rows. If not, it stands in each of them: it is
    /// listed, or their rows are periods.
    pub fn is_total(&self, has_periods: bool) -> bool {
        matches!(self.support, Support::Range(..)) && !has_periods
    }

    /// Over how many of a person's `rows` a code is spread.
    pub fn parts(&self, rows: usize, has_periods: bool) -> usize {
        if self.is_total(has_periods) { rows.max(1) } else { 1 }
    }

    /// The lowest and highest code.
    pub fn bounds(&self) -> (i128, i128) {
        match &self.support {
            Support::Range(low, high) => (*low, *high),
            Support::Listed(codes) => {
                (codes.first().copied().unwrap_or(0), codes.last().copied().unwrap_or(0))
            }
        }
    }

    /// The number of codes it can draw.
    pub fn count(&self) -> u128 {
        match &self.support {
            Support::Range(low, high) => high.abs_diff(*low) + 1,
            Support::Listed(codes) => codes.len() as u128,
        }
    }

    pub fn contains(&self, code: i128) -> bool {
        match &self.support {
            Support::Range(low, high) => (*low..=*high).contains(&code),
            Support::Listed(codes) => codes.binary_search(&code).is_ok(),
        }
    }

    pub fn draw(&self, rng: &mut Rng) -> i128 {
        match &self.support {
            Support::Range(low, high) => rng.between(*low, *high),
            Support::Listed(codes) => rng.pick(codes).copied().unwrap_or(0),
        }
    }

    /// The mean and variance of the codes.
    pub fn moments(&self) -> (f64, f64) {
        let count = self.count() as f64;
        match &self.support {
            Support::Range(low, high) => ((low + high) as f64 / 2.0, (count * count - 1.0) / 12.0),
            Support::Listed(codes) => {
                let mean = codes.iter().map(|&code| code as f64).sum::<f64>() / count;
                let squares = codes.iter().map(|&code| (code as f64 - mean) * (code as f64 - mean));
                (mean, squares.sum::<f64>() / count)
            }
        }
    }

    /// How far apart two codes can be for one guess to be within the tolerance of both.
    pub fn reach(&self) -> i128 {
        let twice = self.tolerance.checked_mul(2).unwrap_or(self.tolerance);
        self.kind.scale().map_or(0, |scale| twice.floor_at(scale))
    }

    /// The success rate of the best guess made from this prior alone.
    pub fn chance(&self) -> f64 {
        let (low, high) = self.best_window();
        let covered = match &self.support {
            Support::Range(..) => high.abs_diff(low) + 1,
            Support::Listed(codes) => {
                codes.iter().filter(|code| (low..=high).contains(code)).count() as u128
            }
        };
        covered as f64 / self.count() as f64
    }

    /// The first and last code that the best guess made from this prior alone covers.
    pub fn best_window(&self) -> (i128, i128) {
        let Support::Listed(codes) = &self.support else {
            return self.window_around(self.moments().0);
        };
        let last =
            |first: usize| codes.partition_point(|code| code - codes[first] <= self.reach()) - 1;
        let best = (0..codes.len()).rev().max_by_key(|&first| last(first) - first);
        best.map_or((0, 0), |first| (codes[first], codes[last(first)]))
    }

    /// The first and last code that the best guess covers, for a code thought to be near `estimate`.
    pub fn window_around(&self, estimate: f64) -> (i128, i128) {
        let (low, high) = self.bounds();
        let reach = self.reach().min(high - low);
        let first = ((estimate - reach as f64 / 2.0).round() as i128).clamp(low, high - reach);
        let Support::Listed(codes) = &self.support else { return (first, first + reach) };
        let mut covered =
            codes.iter().copied().filter(|code| (first..=first + reach).contains(code));
        let distance = |code: &i128| (*code as f64 - estimate).abs();
        let nearest = || codes.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let first = covered.next().or_else(nearest).unwrap_or(low);
        (first, covered.next_back().unwrap_or(first))
    }

    /// The guess half way between two codes.
    pub fn middle(&self, (low, high): (i128, i128)) -> Value {
        match self.kind.scale() {
            Some(scale) if (low + high) % 2 != 0 => {
                Value::Number(Decimal::new((low + high) * 5, scale + 1))
            }
            _ => self.kind.value((low + high) / 2),
        }
    }

    fn describe(&self) -> impl Iterator<Item = (String, Value)> {
        let list =
            |codes: &[i128]| Value::List(codes.iter().map(|&code| self.kind.value(code)).collect());
        let support = match &self.support {
            Support::Range(low, high) => ("range".into(), list(&[*low, *high])),
            Support::Listed(codes) => ("values".into(), list(codes)),
        };
        let column = self.column.clone().map(|name| ("column".into(), Value::Text(name)));
        column
            .into_iter()
            .chain([support, ("tolerance".into(), Value::Number(self.tolerance.trimmed()))])
    }
}
