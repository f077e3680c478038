//! Weak groups that one or two public values select, over all periods or in one.

use spillcheck_protocol::{Filter, GameSpec};
use spillcheck_table::{RowSet, Table};

use super::group::{WeakGroup, pairs, splits};

/// The weak groups in the table's real values, and whether every pair of columns was looked at.
pub fn weak_groups(table: &Table, spec: &GameSpec) -> (Vec<WeakGroup>, bool) {
    let splits = splits(table, spec);
    let secrets: Vec<_> = spec.secret.columns().filter_map(|name| table.column(name)).collect();
    let mut found = Vec::new();
    let mut examine = |filter: &dyn Fn() -> Filter, rows: &RowSet| {
        found
            .extend(secrets.iter().filter_map(|column| WeakGroup::of(filter, rows, column, table)));
    };
    for (bucket, rows) in splits.iter().flat_map(|split| &split.parts) {
        examine(&|| bucket.filter.clone(), rows);
    }
    let (pairs, is_complete) = pairs(&splits, table);
    let time = splits.iter().find(|it| Some(&it.column) == spec.time.as_ref());
    for [first, second] in pairs {
        let time = time.filter(|it| it.column != first.column && it.column != second.column);
        for ((a, a_rows), (b, b_rows)) in
            first.parts.iter().flat_map(|a| second.parts.iter().map(move |b| (a, b)))
        {
            // A part that is the whole of one of its groups has been examined already.
            if a_rows.common(b_rows) > 0 && !a_rows.is_subset(b_rows) && !b_rows.is_subset(a_rows) {
                let (both, rows) = (|| a.filter.clone().and(b.filter.clone()), a_rows & b_rows);
                examine(&both, &rows);
                for (period, own) in time.iter().flat_map(|it| &it.parts) {
                    let part = &rows & own;
                    if part != rows && part != a_rows & own && part != b_rows & own {
                        examine(&|| both().and(period.filter.clone()), &part);
                    }
                }
            }
        }
    }
    (found, is_complete)
}
