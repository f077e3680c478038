//! What makes a group weak, and the groups that public columns cut a table into.

use spillcheck_protocol::{Bucket, Filter, GameSpec, Name};
use spillcheck_table::{Column, RowSet, Table, Value};

/// A group defined by one or two public columns.
#[derive(Clone, Debug)]
pub struct WeakGroup {
    pub filter: Filter,
    /// The secret column that it gives away.
    pub column: Name,
    pub people: usize,
    pub weakness: Weakness,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Weakness {
    /// One person makes up this share of the sum.
    Dominated(f64),
    /// Everyone has this value.
    Uniform(Value),
}

/// One person dominates a sum that is more than this share theirs.
const DOMINANT: f64 = 0.75;
/// A column with more values than this is not something that analysts group by.
const MAX_VALUES: usize = 100;
/// Pairs of columns are looked at until this many rows have been visited.
const MAX_VISITS: usize = 10_000_000;

/// The groups of one public column.
pub(super) struct Split {
    pub column: Name,
    pub parts: Vec<(Bucket, RowSet)>,
}

impl WeakGroup {
    /// The group of `rows`, if it is weak in `column`.
    pub(super) fn of(
        filter: impl FnOnce() -> Filter,
        rows: &RowSet,
        column: &Column,
        table: &Table,
    ) -> Option<Self> {
        let rows = rows & &column.present();
        let weakness = weakness(column, &rows, table)?;
        let people = table.people().count(&rows, usize::MAX);
        Some(Self { filter: filter(), column: column.name().clone(), people, weakness })
    }
}

pub(super) fn splits(table: &Table, spec: &GameSpec) -> Vec<Split> {
    let fields = spec.filter_fields().iter().filter(|name| spec.is_public(name));
    fields.filter_map(|name| split(name, table, spec)).collect()
}

/// The pairs of `splits` that there is time for, and whether that is all of them.
pub(super) fn pairs<'a>(splits: &'a [Split], table: &Table) -> (Vec<[&'a Split; 2]>, bool) {
    let mut pairs = (0..splits.len())
        .flat_map(|second| (0..second).map(move |first| [&splits[first], &splits[second]]));
    let taken = pairs.by_ref().take(MAX_VISITS / table.height().max(1)).collect();
    (taken, pairs.next().is_none())
}

fn split(name: &Name, table: &Table, spec: &GameSpec) -> Option<Split> {
    let buckets = spec.buckets(name, table).filter(|buckets| buckets.len() <= MAX_VALUES)?;
    let part = |bucket: Bucket| bucket.filter.rows(table).ok().map(|rows| (bucket, rows));
    Some(Split {
        column: name.clone(),
        parts: buckets.into_iter().map(part).collect::<Option<_>>()?,
    })
}

fn weakness(column: &Column, rows: &RowSet, table: &Table) -> Option<Weakness> {
    let first = column.code(rows.first()?)?;
    if rows.iter().all(|row| column.code(row) == Some(first)) {
        return Some(Weakness::Uniform(column.kind().value(first)));
    }
    // The one 1 among 0s makes up the whole sum, but the sum does not say whose it is.
    column.kind().scale().filter(|_| column.domain().len() > 2)?;
    let (largest, total) = table.people().largest(column, rows, 1);
    let share = *largest.first()? as f64 / total as f64;
    (share > DOMINANT).then_some(Weakness::Dominated(share))
}
