//! How an answer's true value can depend on one column of the secret.

use spillcheck_protocol::{Function, GameSpec, Name, Operator, Prior, Query, QueryType};
use spillcheck_table::Table;

/// Planting leaves missing cells missing, so a count of a column's cells is none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dependence {
    /// The secret's value goes into the aggregate.
    pub totals: bool,
    /// The secret decides whether a row matches: a filter tests it, or it is a head count.
    pub filters: bool,
    /// The secret decides which group a row is in.
    pub groups: bool,
}

impl Dependence {
    /// Of all the queries of one type that the policy lets through.
    pub fn of_type(query_type: QueryType, prior: &Prior, spec: &GameSpec, table: &Table) -> Self {
        if let Some(tiles) = &spec.policy.fixed_queries {
            let own = tiles.iter().filter(|tile| tile.question.query_type() == query_type);
            return own
                .map(|tile| Self::of_query(tile, prior, spec))
                .fold(Self::default(), Self::or);
        }
        let (functions, is_histogram) = shape(query_type);
        if !functions.iter().any(|function| function.counts()) && !has_numeric_column(spec) {
            return Self::default();
        }
        let can_compare =
            Operator::ALL.iter().any(|&it| compares(it) && spec.policy.allows_operator(it));
        let can_group = query_type.function().is_some() && spec.allows_group_by();
        let of_column = |column: &Name| {
            let (is_aggregable, is_field) =
                (spec.aggregable().contains(column), spec.filter_fields().contains(column));
            let is_number = spec.column(column).is_some_and(|it| it.scale.is_some());
            let mut aggregates = functions.iter().filter_map(|it| it.of(Some(column.clone())));
            // The planting of `has` can fill a missing cell, so that even its test or count tells.
            let is_carrier = spec.secret.has().is_some();
            Self {
                totals: is_aggregable
                    && aggregates.any(|it| {
                        (it.reads().is_some() || is_carrier)
                            && (is_number || it.operand().is_none())
                    }),
                filters: is_field && (can_compare || is_carrier),
                groups: (is_histogram && is_aggregable || (is_histogram || can_group) && is_field)
                    && spec.buckets(column, table).is_some(),
            }
        };
        Self::over_columns(prior, spec, of_column)
    }

    pub fn of_query(query: &Query, prior: &Prior, spec: &GameSpec) -> Self {
        let aggregate = query.question.aggregate();
        let read = if spec.secret.has().is_some() { aggregate.column() } else { aggregate.reads() };
        Self::over_columns(prior, spec, |column| Self {
            totals: read == Some(column),
            filters: !query.filter.all_tests(&|test| test.column != *column),
            groups: query.question.grouping().contains(column),
        })
    }

    /// By way of any column that holds the prior's cell.
    fn over_columns(prior: &Prior, spec: &GameSpec, of_column: impl Fn(&Name) -> Self) -> Self {
        let Some(column) = &prior.column else { return Self { filters: true, ..Self::default() } };
        spec.secret
            .carriers()
            .into_iter()
            .chain([column])
            .map(of_column)
            .fold(Self::default(), Self::or)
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

/// The functions that a query type can ask for, and whether it counts its rows by a column.
pub(super) fn shape(query_type: QueryType) -> (Vec<Function>, bool) {
    let is_histogram = matches!(query_type, QueryType::Histogram | QueryType::TopK);
    let functions = match query_type.function() {
        Some(function) => vec![function],
        None if is_histogram => vec![Function::Count],
        None => Function::LINEAR.into(),
    };
    (functions, is_histogram)
}

pub(crate) fn has_numeric_column(spec: &GameSpec) -> bool {
    spec.aggregable().iter().any(|name| spec.column(name).is_some_and(|it| it.scale.is_some()))
}

fn compares(operator: Operator) -> bool {
    !matches!(operator, Operator::Missing | Operator::Any | Operator::Not)
}
