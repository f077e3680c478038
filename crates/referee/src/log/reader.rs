//! Reads an answer as a claim about a sum over known rows.

use spillcheck_protocol::{
    Aggregate, Distortion, Filter, Form, Linear, Lowered, Malformed, Name, Observation, Operator,
    Predicate, Prior, Query,
};
use spillcheck_table::{MAX_DIGITS, RowSet, Table, Value};

use super::claims::{Claim, LinearForm, Quantity, Unused, count, first_from};

pub(super) type Reading = Result<Statement, Unused>;

/// What one number in a log says.
pub(super) enum Statement {
    Sum(Quantity, Claim),
    /// An order statistic or a spread of the secret, over these rows.
    Statistic(Aggregate, RowSet, Observation),
    /// A count that was not shown.
    Withheld(LinearForm),
}

/// It is told which of the secret's cells are missing, and reads none of the others.
pub(super) struct Reader<'a> {
    pub table: &'a Table,
    pub public: &'a [Name],
    pub secret: &'a Name,
    pub prior: &'a Prior,
    pub present: RowSet,
    /// What was done to the number that is being read.
    pub distortion: Distortion,
}

impl Reader<'_> {
    /// One reading for an aggregate, and one for each cell of a histogram or ranking.
    pub fn read(&self, line: usize, query: &Query, value: &Value) -> Result<Vec<Reading>, String> {
        let Lowered { aggregate, grouping, form, .. } = query.question.lower();
        if *value == Value::Null && form != Form::Number {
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
                    return Ok(None);
                }
                _ => grouping
                    .iter()
                    .try_fold(query.filter.clone(), |all, it| keyed(it).map(|own| all.and(own)))?,
            };
            Ok(Some((filter, *observation)))
        };
        let cells = match grouping {
            [] => vec![Some((query.filter.clone(), observations.of(None)))],
            _ => observations.keyed().iter().map(cell).collect::<Result<_, String>>()?,
        };
        if cells.is_empty() {
            return Ok(vec![Err(Unused::Withheld)]);
        }
        let reading = |cell: Option<(Filter, Observation)>| {
            let Some((filter, observation)) = cell else { return Ok(Err(Unused::Withheld)) };
            let predicate = Predicate::bind(&filter, self.table).map_err(|error| error.0)?;
            let is_known = filter.all_tests(&|test| {
                test.column == *self.secret || self.public.contains(&test.column)
            });
            let without_value = self.matching(&predicate, None);
            // The rows that would match, for each run of codes that the filter treats alike.
            let runs = self
                .starts(&predicate)
                .into_iter()
                .map(|code| (code, self.matching(&predicate, Some(code))));
            let runs: Vec<_> = runs.collect();
            if observation.number().is_none()
                && !matches!(observation, Observation::Comparison { .. })
            {
                let is_count = is_known && aggregate.linear() == Some(Linear::Count);
                let form =
                    is_count.then(|| self.form(aggregate, &runs, &without_value).ok()).flatten();
                return Ok(form.map(Statement::Withheld).ok_or(Unused::Withheld));
            }
            if !is_known {
                return Ok(Err(Unused::PrivateColumn));
            }
            let is_empty = without_value.is_empty() && runs.iter().all(|(_, rows)| rows.is_empty());
            if is_empty && observation.number().is_some_and(|number| number.to_f64() != 0.0) {
                return Ok(Err(Unused::NoRows));
            }
            self.statement(line, aggregate, (&runs, &without_value), observation)
        };
        cells.into_iter().map(reading).collect()
    }

    /// What a number says, given the rows that take part for each run of codes, and with no value.
    pub fn statement(
        &self,
        line: usize,
        aggregate: &Aggregate,
        (runs, without_value): (&[(i128, RowSet)], &RowSet),
        observation: Observation,
    ) -> Result<Reading, String> {
        let is_public = runs.iter().all(|(_, rows)| *rows == runs[0].1);
        if is_public && aggregate.linear().is_none() && aggregate.operand() == Some(self.secret) {
            return Ok(Ok(Statement::Statistic(aggregate.clone(), runs[0].1.clone(), observation)));
        }
        match self.form(aggregate, runs, without_value) {
            Ok(form) => form
                .claim(line, aggregate, observation, self.distortion)
                .map(|(quantity, claim)| Ok(Statement::Sum(quantity, claim)))
                .ok_or_else(|| format!("the answer has more than {MAX_DIGITS} digits")),
            Err(why) => Ok(Err(why)),
        }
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

    fn form(
        &self,
        aggregate: &Aggregate,
        runs: &[(i128, RowSet)],
        without_value: &RowSet,
    ) -> Result<LinearForm, Unused> {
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
                let without_value = without_value.common(&counted) as i128;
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
