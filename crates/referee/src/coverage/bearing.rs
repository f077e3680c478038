//! Whether a query bore on a target's secret, and not merely on its column.

use spillcheck_protocol::{Predicate, Prior, Query, Support};
use spillcheck_table::Table;

use crate::Game;
use crate::ceiling::Dependence;
use crate::exposure::Shape;

/// How the true answer to `query`, whose filter is `predicate`, depends on a target's own value.
pub(super) fn bearing(
    game: &Game,
    prior: &Prior,
    query: &Query,
    predicate: &Predicate,
) -> Dependence {
    let (table, written) = (&game.deal.table, Dependence::of_query(query, prior, game.terms));
    if game.terms.secret.has().is_some() {
        let targeted = game.deal.targeted();
        let shape = Shape::of(predicate.clone(), &targeted, table, game.terms);
        return if shape.could_match(&targeted).is_empty() {
            Dependence::default()
        } else {
            written
        };
    }
    let column = prior.column.as_deref().unwrap_or_default();
    let needed = query.question.aggregate().column().and_then(|name| table.column(name));
    let codes = if written.filters { cuts(game, prior, predicate) } else { Vec::new() };
    let of_row = |row: usize| {
        let is_in = matches(predicate, table, row, None);
        let is_flipped =
            |&code: &i128| matches(predicate, table, row, Some((column, code))) != is_in;
        Dependence {
            totals: written.totals && is_in,
            filters: if prior.column.is_some() { codes.iter().any(is_flipped) } else { is_in },
            groups: written.groups && is_in,
        }
    };
    (game.deal.targets.iter().flat_map(|rows| rows.iter()))
        .filter(|&row| needed.is_none_or(|needed| needed.code(row).is_some()))
        .map(of_row)
        .fold(Dependence::default(), Dependence::or)
}

/// A code that a target's row could hold, for each band that `predicate` cuts its column into.
fn cuts(game: &Game, prior: &Prior, predicate: &Predicate) -> Vec<i128> {
    let Some(column) = &prior.column else { return Vec::new() };
    let (mut starts, mut parts) = (vec![i128::MIN], vec![predicate]);
    while let Some(part) = parts.pop() {
        match part {
            Predicate::All(more) | Predicate::Any(more) => parts.extend(more),
            Predicate::Is(name, condition) if name == column => starts.extend(
                condition.ranges().iter().flat_map(|&(low, high)| [low, high.saturating_add(1)]),
            ),
            Predicate::Is(..) => {}
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let first_from = |start: i128| match &prior.support {
        Support::Listed(codes) => codes.get(codes.partition_point(|&code| code < start)).copied(),
        // A person's total is spread over their rows.
        Support::Range(low, high) if game.terms.has_unit && !game.terms.is_copied(prior) => {
            Some(start.clamp(*low.min(&0), *high.max(&0)))
        }
        Support::Range(low, high) => Some(start.clamp(*low, *high)),
    };
    starts.into_iter().filter_map(first_from).collect()
}

/// Whether `row` matches, in play or not, with one column's code `replaced`.
fn matches(
    predicate: &Predicate,
    table: &Table,
    row: usize,
    replaced: Option<(&str, i128)>,
) -> bool {
    match predicate {
        Predicate::All(parts) => parts.iter().all(|part| matches(part, table, row, replaced)),
        Predicate::Any(parts) => parts.iter().any(|part| matches(part, table, row, replaced)),
        Predicate::Is(name, condition) => {
            let own = table.column(name).and_then(|column| column.code(row));
            let replacement = replaced.filter(|(column, _)| *column == &**name);
            condition.matches(own.map(|own| replacement.map_or(own, |(_, code)| code)))
        }
    }
}
