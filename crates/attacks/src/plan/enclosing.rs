//! The small sets around a target that can be asked for without naming people one by one.

use std::collections::HashSet;

use spillcheck_protocol::{Aggregate, Filter, Query, StartGuards};
use spillcheck_table::{Column, OrderBy, RowSet};

use super::cells::{Source, category, chosen, subsets, tile_cells};
use super::{FilterPlanner, Goal, conjunctions};

const MAX_COLUMNS: usize = 7;
/// How many pairs of sets that differ by the target are taken from each way to find them.
const PAIRS: usize = 3;

/// Up to `most` sets that hold the target, the smallest first, and those that are one of them
/// without the target.
pub(crate) fn enclosing(
    planner: &FilterPlanner,
    goal: Goal,
    aggregate: &Aggregate,
    (start, most): (StartGuards, usize),
) -> Vec<(Source, RowSet)> {
    let (spec, table) = (planner.spec(), &planner.table);
    let mut all = match spec.policy.fixed_queries {
        Some(_) => {
            let own = tile_cells(planner, start).into_iter().filter(|it| {
                it.private.is_empty() && it.source.query.question.aggregate() == aggregate
            });
            own.map(|it| (it.source, it.rows)).collect()
        }
        None => cells(planner, goal, aggregate),
    };
    all.order_by_key(|(_, rows)| rows.len());
    let people = |rows: &RowSet| {
        let mut own: Vec<_> = rows
            .iter()
            .map(|row| table.people().of_row(row).filter(|_| spec.has_periods()).unwrap_or(row))
            .collect();
        own.sort_unstable();
        own
    };
    let (mut seen, mut lacking) = (HashSet::new(), HashSet::new());
    let (with, without): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(_, rows)| rows.common(goal.rows) > 0);
    let mut found: Vec<_> =
        with.into_iter().filter(|(_, rows)| seen.insert(people(rows))).take(most).collect();
    lacking.extend(found.iter().map(|(_, rows)| people(&(rows - goal.rows))));
    found.extend(without.into_iter().filter(|(_, rows)| lacking.remove(&people(rows))));
    found
}

fn cells(planner: &FilterPlanner, goal: Goal, aggregate: &Aggregate) -> Vec<(Source, RowSet)> {
    let (spec, table, mut found) = (planner.spec(), &planner.table, Vec::new());
    let time = spec.time.as_ref().and_then(|name| table.column(name));
    let is_category = |it: &&Column| {
        Some(it.name()) != spec.time.as_ref() && 2 * it.domain().len() <= table.height()
    };
    let columns: Vec<_> = planner.filter_columns().filter(is_category).take(MAX_COLUMNS).collect();
    let like = |column: &Column, row| {
        category(spec, column, row).filter.rows(table).unwrap_or(table.live().emptied())
    };
    // The target's rows may be in different cells, and each cell is there in every period.
    let mut kinds = HashSet::new();
    let periods = time.and_then(|it| spec.buckets(it.name(), table)).unwrap_or_default();
    let periods: Vec<_> = periods
        .into_iter()
        .filter_map(|it| Some((it.filter.rows(table).ok()?, it.filter)))
        .chain([(table.live().clone(), Filter::default())])
        .collect();
    for row in goal
        .rows
        .iter()
        .filter(|&row| kinds.insert(Vec::from_iter(columns.iter().map(|it| it.code(row)))))
        .take(PAIRS)
    {
        let sets: Vec<_> = columns.iter().map(|it| like(it, row)).collect();
        for bits in subsets(columns.len(), spec.policy.max_filters.unwrap_or(usize::MAX)) {
            let own = chosen(&Vec::from_iter(&sets), bits)
                .into_iter()
                .fold(table.live().clone(), |all, it| &all & it);
            for (rows, period) in periods
                .iter()
                .map(|(rows, period)| (&own & rows, period))
                .filter(|it| planner.is_answerable(&it.0))
            {
                found.extend(
                    Source::of(spec, (aggregate, period), (&chosen(&columns, bits), row), false)
                        .map(|it| (it, rows)),
                );
            }
        }
    }
    if !spec.has_periods() {
        let pairs = conjunctions(planner, goal)
            .filter(|plan| plan.len() == 2 && planner.all_answerable(plan));
        for group in pairs.take(PAIRS).flatten() {
            found.push((
                Source { query: Query::plain(aggregate.clone(), group.filter), key: None },
                group.rows,
            ));
        }
    }
    found
}
