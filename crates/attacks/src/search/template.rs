//! Queries with a placeholder for the target's public values.

use spillcheck_protocol::{Filter, Name, Operator, Query, Test};
use spillcheck_table::{Table, Value};

/// Stands for the target's own value in the column that it is compared with.
const TARGET: &str = "$target";

pub(super) fn like_target(column: &Name) -> Filter {
    Filter::test(column, Operator::Eq, TARGET.into())
}

pub(super) fn unlike_target(column: &Name) -> Filter {
    Filter::test(column, Operator::Ne, TARGET.into())
}

/// `query` for the target whose public values are in `row` of `table`.
pub(super) fn fill(query: &Query, table: &Table, row: usize) -> Query {
    Query { question: query.question.clone(), filter: fill_filter(&query.filter, table, row) }
}

pub(super) fn fill_filter(filter: &Filter, table: &Table, row: usize) -> Filter {
    let test = |Test { column, operator, value }: &Test| {
        let own = table
            .column(column)
            .filter(|_| value.as_text() == Some(TARGET))
            .map(|cells| cells.value(row));
        match own {
            Some(Value::Null) => {
                Filter::test(column, Operator::Missing, Value::Bool(*operator == Operator::Eq))
            }
            own => Filter::test(column, *operator, own.unwrap_or_else(|| value.clone())),
        }
    };
    let any = filter.any().map(|options| {
        Filter::any_of(options.iter().map(|option| fill_filter(option, table, row)).collect())
    });
    let not = filter.not().map(|inner| fill_filter(inner, table, row).negated());
    filter.tests().iter().map(test).chain(any).chain(not).fold(Filter::default(), Filter::and)
}
