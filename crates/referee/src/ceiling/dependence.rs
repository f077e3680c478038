//! How an answer's true value can depend on one column of the secret.

use spillcheck_protocol::{Function, GameSpec, Name, Operator, Prior, Query, QueryType};
use spillcheck_table::Table;

/// Planting leaves missing cells missing, so a count of a column's cells is none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dependence {
    /// The secret's value is added up.
    pub totals: bool,
    /// The secret decides whether a row matches: a filter tests it, or it is a head count.
    pub filters: bool,
    /// The secret decides which cell of a histogram a row is in.
    pub groups: bool,
}

impl Dependence {
    /// Of all the queries of one type that the policy lets through.
    pub fn of_type(query_type: QueryType, prior: &Prior, spec: &GameSpec, table: &Table) -> Self {
        let (functions, is_grouped) = shape(query_type);
        let sums = functions.iter().any(|function| has_operand(*function));
        let counts = functions.iter().any(|function| !has_operand(*function));
        if !counts && !has_numeric_column(spec) {
            return Self::default();
        }
        let Some(column) = &prior.column else { return Self { filters: true, ..Self::default() } };
        let (is_aggregable, is_field) =
            (spec.aggregable().contains(column), spec.filter_fields().contains(column));
        let can_compare =
            Operator::ALL.iter().any(|&it| compares(it) && spec.policy.allows_operator(it));
        Self {
            totals: sums && is_aggregable && prior.kind.scale().is_some(),
            filters: is_field && can_compare,
            groups: is_grouped
                && (is_aggregable || is_field)
                && spec.buckets(column, table).is_some(),
        }
    }

    pub fn of_query(query: &Query, prior: &Prior) -> Self {
        let Some(column) = &prior.column else { return Self { filters: true, ..Self::default() } };
        Self {
            totals: query.question.aggregate().operand() == Some(column),
            filters: !query.filter.all_tests(&|test| test.column != *column),
            groups: query.question.grouped_by() == Some(column),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            totals: self.totals || other.totals,
            filters: self.filters || other.filters,
            groups: self.groups || other.groups,
        }
    }

    /// Whether the secret decides which rows an answer is about.
    pub fn rows(self) -> bool {
        self.filters || self.groups
    }
}

/// The functions that a query type can ask for, and whether it groups its rows.
pub(super) fn shape(query_type: QueryType) -> (&'static [Function], bool) {
    match query_type {
        QueryType::Sum => (&[Function::Sum], false),
        QueryType::Count => (&[Function::Count], false),
        QueryType::Mean => (&[Function::Mean], false),
        QueryType::Histogram | QueryType::TopK => (&[Function::Count], true),
        QueryType::Thresholded | QueryType::Noisy => (Function::ALL, false),
    }
}

/// The columns that may be summed.
pub(super) fn numeric_columns(spec: &GameSpec) -> impl Iterator<Item = &Name> {
    spec.aggregable().iter().filter(|name| spec.column(name).is_some_and(|it| it.scale.is_some()))
}

pub(crate) fn has_numeric_column(spec: &GameSpec) -> bool {
    numeric_columns(spec).next().is_some()
}

fn has_operand(function: Function) -> bool {
    match function {
        Function::Count => false,
        Function::Sum | Function::Mean => true,
    }
}

fn compares(operator: Operator) -> bool {
    !matches!(operator, Operator::Missing | Operator::Any | Operator::Not)
}
