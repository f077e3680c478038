//! Reads an answer as a claim about a sum over known rows.

use serde::Serialize;
use spillcheck_inference::Bounds;
use spillcheck_protocol::{
    Aggregate, Distortion, Filter, Form, Linear, Lowered, Malformed, Name, Observation, Operator,
    Predicate, Prior, Query, Support,
};
use spillcheck_table::{MAX_DIGITS, RowSet, Table, Value};

/// A number that each row has, worked out from its secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quantity {
    Code,
    /// 0 for the lowest codes, and flipping between 0 and 1 at each of these.
    Flag(Vec<i128>),
}

/// A quantity's sum over `plus`, less its sum over `minus`, lies within `bounds`.
pub(super) struct Claim {
    pub line: usize,
    pub plus: RowSet,
    pub minus: RowSet,
    /// Empty if the answer is one that no values could give.
    pub bounds: Bounds,
    /// The sum as it was stated, unless the answer was to a threshold.
    pub stated: Option<f64>,
    /// How many times an error in the answer shows in the sum.
    pub gain: f64,
}

/// Beyond any sum, with room to add.
const TOO_LARGE: u128 = u128::MAX / 32;

type Reading = Result<Statement, Unused>;

/// What one number in a log says.
pub(super) enum Statement {
    Sum(Quantity, Claim),
    /// An order statistic or a spread of the secret, over these rows.
    Statistic(Aggregate, RowSet, Observation),
}

/// It is told which of the secret's cells are missing, and reads none of the others.
pub(super) struct Reader<'a> {
    pub table: &'a Table,
    pub public: &'a [Name],
    pub secret: &'a Name,
    pub prior: &'a Prior,
    pub present: RowSet,
}

/// An aggregate, in codes: `(offset + step × the quantity's signed sum) / divisor`.
struct LinearForm {
    quantity: Quantity,
    plus: RowSet,
    minus: RowSet,
    offset: i128,
    step: i128,
    divisor: Option<i128>,
    scale: u16,
}

impl Quantity {
    pub fn of(&self, code: i128) -> i128 {
        match self {
            Self::Code => code,
            Self::Flag(flips) => flips.partition_point(|&flip| flip <= code) as i128 % 2,
        }
    }
}

impl Reader<'_> {
    /// One reading for an aggregate, and one for each cell of a histogram or ranking.
    pub fn read(&self, line: usize, query: &Query, value: &Value) -> Result<Vec<Reading>, String> {
        let Lowered { aggregate, grouping, form, .. } = query.question.lower();
        if *value == Value::Null {
            return Ok(vec![Err(Unused::Withheld)]);
        }
        let observations = form.read(value).map_err(|Malformed(wanted)| {
            format!("the `value` of a `{}` must be {wanted}", query.question.query_type())
        })?;
        let cell = |(key, observation): &(Value, Observation)| {
            let keyed = |column: &Name| match key {
                Value::Map(_) => self.keyed(
                    column,
                    &key.get(column).ok_or_else(|| format!("a `key` lacks `{column}`"))?.label(),
                ),
                key => self.keyed(column, &key.label()),
            };
            let filter = match key {
                // Which groups a merged remainder holds is not in its key.
                Value::Null if form == Form::Groups => {
                    return Ok((query.filter.clone(), Observation::Withheld));
                }
                _ => grouping
                    .iter()
                    .try_fold(query.filter.clone(), |all, it| keyed(it).map(|own| all.and(own)))?,
            };
            Ok((filter, *observation))
        };
        let cells = match grouping {
            [] => vec![(query.filter.clone(), observations.of(None))],
            _ => observations.keyed().iter().map(cell).collect::<Result<_, String>>()?,
        };
        if cells.is_empty() {
            return Ok(vec![Err(Unused::Withheld)]);
        }
        let reading = |(filter, observation): (Filter, Observation)| {
            let predicate = Predicate::bind(&filter, self.table).map_err(|error| error.0)?;
            let is_known = filter.all_tests(&|test| {
                test.column == *self.secret || self.public.contains(&test.column)
            });
            if !observation.is_released() {
                return Ok(Err(Unused::Withheld));
            }
            if !is_known {
                return Ok(Err(Unused::PrivateColumn));
            }
            let is_public = filter.all_tests(&|test| test.column != *self.secret);
            if is_public && aggregate.linear().is_none() && aggregate.operand() == Some(self.secret)
            {
                let rows = predicate.within(self.table, &self.present);
                return Ok(Ok(Statement::Statistic(aggregate.clone(), rows, observation)));
            }
            match self.form(aggregate, &predicate) {
                Ok(form) => form
                    .claim(line, aggregate, observation)
                    .map(|(quantity, claim)| Ok(Statement::Sum(quantity, claim)))
                    .ok_or_else(|| format!("the answer has more than {MAX_DIGITS} digits")),
                Err(why) => Ok(Err(why)),
            }
        };
        cells.into_iter().map(reading).collect()
    }

    /// The rows under one key of a histogram: a value, or a bucket such as `[10, 20)`.
    fn keyed(&self, name: &Name, key: &str) -> Result<Filter, String> {
        if key.is_empty() {
            return Ok(Filter::equal(name, Value::Null));
        }
        if self.table.column(name).is_some_and(|column| column.kind().scale().is_none()) {
            return Ok(Filter::equal(name, key.into()));
        }
        let test = |operator, text: &str| {
            Some(Filter::test(name, operator, Value::Number(text.parse().ok()?)))
        };
        let bucket = || {
            let (low, high) = key.strip_suffix(')')?.split_once(", ")?;
            let low = if low == "(-inf" {
                Filter::default()
            } else {
                test(Operator::Ge, low.strip_prefix('[')?)?
            };
            Some(if high == "inf" { low } else { low.and(test(Operator::Lt, high)?) })
        };
        test(Operator::Eq, key).or_else(bucket).ok_or_else(|| {
            format!("a key for `{name}` is neither a number nor a bucket such as `[10, 20)`")
        })
    }

    fn form(&self, aggregate: &Aggregate, predicate: &Predicate) -> Result<LinearForm, Unused> {
        // The rows that would match, for each run of codes that the filter treats alike.
        let runs: Vec<_> = self
            .starts(predicate)
            .into_iter()
            .map(|code| (code, self.matching(predicate, Some(code))))
            .collect();
        let (lowest, highest) = (&runs[0].1, &runs[runs.len() - 1].1);
        let is_public = runs.iter().all(|(_, rows)| rows == lowest);
        let column = aggregate.column().filter(|&name| name != self.secret);
        match (aggregate.linear(), column) {
            (Some(Linear::Count), _) | (_, Some(_)) if is_public => Err(Unused::Unrelated),
            (_, Some(other)) if !self.public.contains(other) => Err(Unused::PrivateColumn),
            (Some(Linear::Count), _) => {
                let counted = aggregate.column().and_then(|name| self.table.column(name));
                let counted = counted
                    .map_or(self.table.live().clone(), |column| column.present().into_owned());
                let without_value = self.matching(predicate, None).common(&counted) as i128;
                let runs = runs.iter().map(|(code, rows)| (*code, rows & &counted));
                let form = count(&runs.collect::<Vec<_>>())?;
                Ok(LinearForm { offset: form.offset + without_value, ..form })
            }
            (_, Some(_)) | (None, _) => Err(Unused::NotLinear),
            (Some(Linear::Sum(_) | Linear::Mean(_)), None) => {
                let (low, high) = self.prior.bounds();
                let (is_mean, is_flag) = (aggregate.is_mean(), self.prior.count() == 2);
                // Rows that hold 0 add nothing to a sum, whether or not the filter takes them.
                let zeros_aside = !is_mean && is_flag && low == 0;
                if !is_public && !zeros_aside {
                    return Err(Unused::NotLinear);
                }
                let size = highest.len() as i128;
                if size == 0 {
                    return Err(Unused::Unrelated);
                }
                Ok(LinearForm {
                    quantity: if is_flag { Quantity::Flag(vec![high]) } else { Quantity::Code },
                    plus: highest.clone(),
                    minus: highest.emptied(),
                    offset: if is_flag { low * size } else { 0 },
                    step: if is_flag { high - low } else { 1 },
                    divisor: is_mean.then_some(size),
                    scale: self.prior.kind.scale().unwrap_or(0),
                })
            }
        }
    }

    /// The lowest code of the prior, and each at which the filter may start or stop matching.
    fn starts(&self, predicate: &Predicate) -> Vec<i128> {
        let mut starts = vec![self.prior.bounds().0];
        match predicate {
            Predicate::Is(name, condition) if name == self.secret => {
                let cuts = condition
                    .ranges()
                    .iter()
                    .flat_map(|&(low, high)| [low, high.saturating_add(1)]);
                starts.extend(cuts.filter_map(|cut| first_from(self.prior, cut)));
            }
            Predicate::Is(..) => {}
            Predicate::All(parts) | Predicate::Any(parts) => {
                starts.extend(parts.iter().flat_map(|part| self.starts(part)));
            }
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The rows with a value that would match if it were `code`; for `None`, those without.
    fn matching(&self, predicate: &Predicate, code: Option<i128>) -> RowSet {
        let rows =
            if code.is_some() { self.present.clone() } else { self.table.live() - &self.present };
        self.supposing(predicate, code, rows)
    }

    fn supposing(&self, predicate: &Predicate, code: Option<i128>, rows: RowSet) -> RowSet {
        match predicate {
            _ if rows.is_empty() => rows,
            Predicate::Is(name, condition) if name == self.secret => {
                if condition.matches(code) {
                    rows
                } else {
                    rows.emptied()
                }
            }
            Predicate::Is(..) => predicate.within(self.table, &rows),
            Predicate::All(parts) => {
                parts.iter().fold(rows, |kept, part| self.supposing(part, code, kept))
            }
            Predicate::Any(parts) => parts.iter().fold(rows.emptied(), |found, part| {
                &found | &self.supposing(part, code, rows.clone())
            }),
        }
    }
}

/// A count is a sum of one flag if the same rows come or go at every change of code.
fn count(runs: &[(i128, RowSet)]) -> Result<LinearForm, Unused> {
    let lowest = &runs[0].1;
    let changes = runs.windows(2).map(|pair| (pair[1].0, &pair[0].1 ^ &pair[1].1));
    let (flips, changed): (Vec<_>, Vec<_>) = changes.filter(|(_, rows)| !rows.is_empty()).unzip();
    let rows = changed.first().ok_or(Unused::Unrelated)?;
    if changed.iter().any(|other| other != rows) {
        return Err(Unused::NotLinear);
    }
    Ok(LinearForm {
        quantity: Quantity::Flag(flips),
        plus: rows - lowest,
        minus: rows & lowest,
        offset: lowest.len() as i128,
        step: 1,
        divisor: None,
        scale: 0,
    })
}

impl LinearForm {
    /// `None` if the number is too large.
    fn claim(
        self,
        line: usize,
        aggregate: &Aggregate,
        observation: Observation,
    ) -> Option<(Quantity, Claim)> {
        let divisor = self.divisor.unwrap_or(1);
        let total = match observation {
            // A log's mean may be cut off after any number of places, and stands for the nearest total.
            Observation::Value(mean) if self.divisor.is_some() => {
                Bounds::exactly(mean.checked_mul(divisor)?.round_at(self.scale))
            }
            // Nor need the system have rounded a mean before comparing it.
            Observation::Comparison { threshold, reached } if self.divisor.is_some() => {
                Observation::Comparison { threshold: threshold.checked_mul(divisor)?, reached }
                    .interval(Distortion::default(), self.scale)
            }
            _ => observation.total(aggregate, divisor as usize, Distortion::default(), self.scale),
        };
        let ends = || total.low.into_iter().chain(total.high);
        if total == Bounds::ANY || ends().any(|end| end.unsigned_abs() >= TOO_LARGE) {
            return None;
        }
        let middle =
            || ends().map(|end| (end - self.offset) as f64).sum::<f64>() / 2.0 / self.step as f64;
        let mut stated = observation.number().map(|_| middle());
        let mut bounds = total.minus(Bounds::exactly(self.offset)).divided(self.step);
        let (mut plus, mut minus) = (self.plus, self.minus);
        if plus.is_empty() {
            (plus, minus, bounds, stated) = (minus, plus, bounds.times(-1), stated.map(|sum| -sum));
        }
        let gain = divisor as f64 / self.step as f64;
        Some((self.quantity, Claim { line, plus, minus, bounds, stated, gain }))
    }
}

/// The prior's first code that is not below `code`.
pub(super) fn first_from(prior: &Prior, code: i128) -> Option<i128> {
    match &prior.support {
        Support::Range(low, high) => (code <= *high).then_some(code.max(*low)),
        Support::Listed(codes) => codes.get(codes.partition_point(|&own| own < code)).copied(),
    }
}

/// Why a valid line, or a cell of one, took no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unused {
    /// The answer does not depend on the secret.
    Unrelated,
    /// The answer, or a cell of it, is null.
    Withheld,
    /// The rows asked about depend on another column that is not public.
    PrivateColumn,
    /// The answer depends on the secret, but is no sum over known rows.
    NotLinear,
}
