//! Groups whose aggregate gives a real value away with no attack at all.

use spillcheck_protocol::{Filter, GameSpec, Name};
use spillcheck_table::{Column, RowSet, Table, Value};

/// A group defined by one or two public values.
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

/// The weak groups in the table's real values, and whether every pair of columns was looked at.
pub fn weak_groups(table: &Table, spec: &GameSpec) -> (Vec<WeakGroup>, bool) {
    let fields = spec.filter_fields().iter().filter(|name| spec.is_public(name));
    let splits: Vec<_> = fields.filter_map(|name| split(name, table, spec)).collect();
    let secrets: Vec<_> = spec.secret.columns().filter_map(|name| table.column(name)).collect();
    let mut found = Vec::new();
    let mut examine = |filter: &dyn Fn() -> Filter, rows: &RowSet| {
        for column in &secrets {
            let rows = rows & &column.present();
            let Some(weakness) = weakness(column, &rows, table) else { continue };
            let people = table.people().count(&rows, usize::MAX);
            found.push(WeakGroup {
                filter: filter(),
                column: column.name().clone(),
                people,
                weakness,
            });
        }
    };
    splits.iter().flatten().for_each(|(filter, rows)| examine(&|| filter.clone(), rows));
    let mut pairs =
        (0..splits.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    for (first, second) in pairs.by_ref().take(MAX_VISITS / table.height().max(1)) {
        for ((a, a_rows), (b, b_rows)) in
            splits[first].iter().flat_map(|a| splits[second].iter().map(move |b| (a, b)))
        {
            // A part that is the whole of one of its groups has been examined already.
            if a_rows.common(b_rows) > 0 && !a_rows.is_subset(b_rows) && !b_rows.is_subset(a_rows) {
                examine(&|| a.clone().and(b.clone()), &(a_rows & b_rows));
            }
        }
    }
    (found, pairs.next().is_none())
}

fn split(name: &Name, table: &Table, spec: &GameSpec) -> Option<Vec<(Filter, RowSet)>> {
    let buckets = spec.buckets(name, table).filter(|buckets| buckets.len() <= MAX_VALUES)?;
    buckets
        .into_iter()
        .map(|bucket| bucket.filter.rows(table).ok().map(|rows| (bucket.filter, rows)))
        .collect()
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
