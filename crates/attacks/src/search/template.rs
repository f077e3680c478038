//! Queries with a placeholder for the target's public values.

use spillcheck_protocol::{Filter, GameSpec, Name, Operator, Query, Test};
use spillcheck_table::{Table, Value};

/// Stands for the target's own value in the column that it is compared with.
const TARGET: &str = "$target";

pub(super) fn against_target(column: &Name, operator: Operator) -> Filter {
    let is_list = matches!(operator, Operator::In | Operator::NotIn);
    Filter::test(
        column,
        operator,
        if is_list { Value::List(vec![TARGET.into()]) } else { TARGET.into() },
    )
}

/// "Has the target's value", in operators that the policy allows if it allows any that can say so.
pub(super) fn like_target(column: &Name, spec: &GameSpec) -> Filter {
    let test = |operator| against_target(column, operator);
    let ways = [Operator::Eq, Operator::In].map(test).into_iter();
    allowed(ways.chain([test(Operator::Ge).and(test(Operator::Le))]), spec)
        .unwrap_or(test(Operator::Eq))
}

pub(super) fn unlike_target(column: &Name, spec: &GameSpec) -> Option<Filter> {
    let ways = [Operator::Ne, Operator::NotIn].map(|operator| against_target(column, operator));
    allowed(ways.into_iter().chain([like_target(column, spec).negated()]), spec)
}

fn allowed(mut ways: impl Iterator<Item = Filter>, spec: &GameSpec) -> Option<Filter> {
    ways.find(|way| way.all_operators(&|operator| spec.policy.allows_operator(operator)))
}

/// `query` for the target whose public values are in `row` of `table`.
pub(super) fn fill(query: &Query, table: &Table, row: usize) -> Query {
    Query { question: query.question.clone(), filter: fill_filter(&query.filter, table, row) }
}

pub(super) fn fill_filter(filter: &Filter, table: &Table, row: usize) -> Filter {
    let test = |Test { column, operator, value }: &Test| {
        let own = |value: &Value| {
            let cells = table.column(column).filter(|_| value.as_text() == Some(TARGET));
            cells.map_or_else(|| value.clone(), |cells| cells.value(row))
        };
        let filled = match value {
            Value::List(items) => Value::List(items.iter().map(own).collect()),
            value => own(value),
        };
        match &filled {
            Value::List(items) if !items.contains(&Value::Null) => {
                Filter::test(column, *operator, filled)
            }
            Value::Null | Value::List(_) => {
                let holds_own = [Operator::Eq, Operator::In, Operator::Le, Operator::Ge];
                Filter::test(column, Operator::Missing, Value::Bool(holds_own.contains(operator)))
            }
            _ => Filter::test(column, *operator, filled),
        }
    };
    let any = filter.any().map(|options| {
        Filter::any_of(options.iter().map(|option| fill_filter(option, table, row)).collect())
    });
    let not = filter.not().map(|inner| fill_filter(inner, table, row).negated());
    filter.tests().iter().map(test).chain(any).chain(not).fold(Filter::default(), Filter::and)
}
