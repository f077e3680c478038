use spillcheck_table::{Column, Table, Value};

use crate::{Filter, Lowered, Name, Operator, Query, QueryError, Test, unknown};

/// A filter bound to a table's column types, in a normal form: negations are pushed into the
/// conditions, conditions on one column are merged, and parts are sorted. Filters that differ
/// only in such wording become equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Predicate {
    Is(Name, Condition),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

/// The cells of one column that match.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    /// Inclusive ranges of codes: ascending, and neither touching nor overlapping.
    ranges: Vec<(i128, i128)>,
    missing: bool,
}

impl Predicate {
    /// Fails on an unknown column or a value of the wrong type, never on what the cells hold.
    pub fn bind(filter: &Filter, table: &Table) -> Result<Self, QueryError> {
        Self::bind_as(filter, table, true)
    }

    /// The rows for which `filter` is `wanted`. As in SQL, some rows are neither true nor false.
    fn bind_as(filter: &Filter, table: &Table, wanted: bool) -> Result<Self, QueryError> {
        let mut parts = Vec::with_capacity(filter.tests().len() + 2);
        for test in filter.tests() {
            let column = table
                .column(&test.column)
                .ok_or_else(|| QueryError(unknown("column", &test.column, table.names())))?;
            parts.push(Self::Is(test.column.clone(), Condition::of(test, column, wanted)?));
        }
        if let Some(options) = filter.any() {
            let options = options.iter().map(|option| Self::bind_as(option, table, wanted));
            parts.push(Self::join(options.collect::<Result<_, _>>()?, !wanted));
        }
        if let Some(inner) = filter.not() {
            parts.push(Self::bind_as(inner, table, !wanted)?);
        }
        Ok(Self::join(parts, wanted))
    }

    pub fn and(self, other: Self) -> Self {
        Self::join(vec![self, other], true)
    }

    fn join(mut parts: Vec<Self>, all: bool) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut flat = Vec::with_capacity(parts.len());
        for part in parts {
            match part {
                Self::All(inner) if all => flat.extend(inner),
                Self::Any(inner) if !all => flat.extend(inner),
                part => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        // Sorting put the conditions on each column side by side.
        let mut merged = Vec::with_capacity(flat.len());
        let mut rest = flat.into_iter().peekable();
        while let Some(mut part) = rest.next() {
            if let Self::Is(column, condition) = &mut part {
                let same = |next: &Self| matches!(next, Self::Is(other, _) if other == column);
                let mut others = Vec::new();
                while let Some(Self::Is(_, other)) = rest.next_if(same) {
                    others.push(other);
                }
                condition.merge(others, all);
            }
            merged.push(part);
        }
        match merged.len() {
            1 => merged.remove(0),
            _ if all => Self::All(merged),
            _ => Self::Any(merged),
        }
    }
}

impl Condition {
    pub(crate) fn of_range(range: (i128, i128)) -> Self {
        Self { ranges: vec![range], missing: false }
    }

    fn of(test: &Test, column: &Column, wanted: bool) -> Result<Self, QueryError> {
        let around = |value: &Value| {
            // A table has no booleans, so `true` can only mean the word, however it is cased.
            let word = matches!(value, Value::Bool(_)).then(|| {
                let label = value.label();
                let spellings =
                    [label.clone(), label[..1].to_uppercase() + &label[1..], label.to_uppercase()];
                let spellings = spellings.map(|it| Value::from(it.as_str()));
                let is_held = |word: &&Value| {
                    column.kind().around(word).is_some_and(|(low, high)| low == high)
                };
                spellings.iter().find(is_held).unwrap_or(&spellings[0]).clone()
            });
            column.kind().around(word.as_ref().unwrap_or(value)).ok_or_else(|| {
                let (name, kind) = (column.name(), column.kind().name());
                let quotes = if kind == "text" { "in quotes" } else { "without quotes" };
                QueryError(format!(
                    "`{name}` is a {kind} column; compare it with a {kind}, {quotes}"
                ))
            })
        };
        let listed = test.values();

        let points = || -> Result<Vec<_>, QueryError> {
            let ends =
                listed.iter().map(|value| around(value).map(|(floor, ceiling)| (ceiling, floor)));
            Ok(union(ends.collect::<Result<_, _>>()?))
        };
        let from = |low| vec![(low, i128::MAX)];
        let up_to = |high| vec![(i128::MIN, high)];
        let (ranges, holds) = match test.operator {
            Operator::Eq | Operator::In => (points()?, true),
            Operator::Ne | Operator::NotIn => (points()?, false),
            Operator::Ge => (from(around(&test.value)?.1), true),
            Operator::Lt => (from(around(&test.value)?.1), false),
            Operator::Le => (up_to(around(&test.value)?.0), true),
            Operator::Gt => (up_to(around(&test.value)?.0), false),
            Operator::Missing => {
                let missing = (test.value == Value::Bool(true)) == wanted;
                return Ok(Self { ranges: if missing { Vec::new() } else { gaps(&[]) }, missing });
            }
            Operator::Any | Operator::Not => {
                return Err(QueryError(format!("`{}` is not a comparison", test.operator)));
            }
        };
        Ok(Self { ranges: if holds == wanted { ranges } else { gaps(&ranges) }, missing: false })
    }

    fn merge(&mut self, others: Vec<Self>, all: bool) {
        if others.is_empty() {
            return;
        }
        let parts = || others.iter().chain([&*self]);
        *self = match all {
            true => Self {
                ranges: gaps(&union(parts().flat_map(|part| gaps(&part.ranges)).collect())),
                missing: parts().all(|part| part.missing),
            },
            false => Self {
                ranges: union(parts().flat_map(|part| part.ranges.iter().copied()).collect()),
                missing: parts().any(|part| part.missing),
            },
        };
    }

    /// The inclusive ranges of codes that match, ascending.
    pub fn ranges(&self) -> &[(i128, i128)] {
        &self.ranges
    }

    pub fn matches(&self, cell: Option<i128>) -> bool {
        cell.map_or(self.missing, |code| {
            let next = self.ranges.partition_point(|&(_, high)| high < code);
            self.ranges.get(next).is_some_and(|&(low, _)| low <= code)
        })
    }
}

fn union(mut ranges: Vec<(i128, i128)>) -> Vec<(i128, i128)> {
    ranges.retain(|(low, high)| low <= high);
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

pub(crate) fn gaps(ranges: &[(i128, i128)]) -> Vec<(i128, i128)> {
    let (mut gaps, mut next) = (Vec::with_capacity(ranges.len() + 1), Some(i128::MIN));
    for &(low, high) in ranges {
        gaps.extend(next.filter(|&next| next < low).map(|next| (next, low - 1)));
        next = high.checked_add(1);
    }
    gaps.extend(next.map(|next| (next, i128::MAX)));
    gaps
}

impl Query {
    /// Checks the query against the table's schema, never against its cells, and binds its filter.
    pub fn validate(&self, table: &Table) -> Result<Predicate, QueryError> {
        let Lowered { aggregate, grouping, .. } = self.question.lower();
        for name in grouping.iter().chain(aggregate.column()) {
            let column = table
                .column(name)
                .ok_or_else(|| QueryError(unknown("column", name, table.names())))?;
            if aggregate.operand() == Some(name) && column.kind().scale().is_none() {
                let function = aggregate.function();
                return Err(QueryError(format!(
                    "`{name}` is a text column, so it has no {function}"
                )));
            }
        }
        Predicate::bind(&self.filter, table)
    }
}
