//! The secret of whether any of a person's rows matches a filter.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, QueryError, Secret};
use spillcheck_table::{Column, Kind, RowSet, Table};

/// `table`, with the column that says who has a row that matches `has`.
pub fn with_flag(table: Table, has: &Filter) -> Result<Table, QueryError> {
    let (people, mut flagged) = (table.people(), matching(&table, has)?);
    for person in flagged.clone().iter().filter_map(|row| people.of_row(row)) {
        people.rows_of(person).for_each(|row| flagged.insert(row));
    }
    let flags = (0..table.height()).map(|row| Some(flagged.contains(row).into()));
    let column = Column::new(Secret::FLAG, Kind::WHOLE, flags);
    Ok(table.extended(column))
}

/// The rows that match, in play or not.
pub(super) fn matching(table: &Table, has: &Filter) -> Result<RowSet, QueryError> {
    has.rows(&table.clone().with_live(RowSet::all(table.height())))
}

/// Leaves the `target` with no row that matches, or with one in each period. A row that must change
/// takes the tested cells of a random row that is as it should be.
pub(super) fn plant(
    table: Table,
    has: &Filter,
    target: &RowSet,
    is_had: bool,
    rng: &mut Rng,
) -> Table {
    let Ok(matches) = matching(&table, has) else { return table };
    let others = &RowSet::all(table.height()) - &matches;
    let periods = table.people().time().and_then(|name| table.column(name));
    let mut rows: Vec<_> = target.iter().collect();
    rng.shuffle(&mut rows);
    let (mut filled, mut donors) = (Vec::new(), Vec::new());
    for row in rows {
        let period = periods.and_then(|it| it.code(row));
        let is_chosen = is_had && !filled.contains(&period);
        filled.push(period);
        if is_chosen || matches.contains(row) {
            let pool = if is_chosen { &matches } else { &others };
            donors.extend(pool.iter().nth(rng.index(pool.len())).map(|donor| (row, donor)));
        }
    }
    let copied = (has.columns().into_iter().filter_map(|name| table.column(name)))
        .map(|it| it.patched(donors.iter().map(|&(row, donor)| (row, it.code(donor)))));
    let flags = table
        .column(Secret::FLAG)
        .map(|it| it.patched(target.iter().map(|row| (row, Some(is_had.into())))));
    copied.chain(flags).fold(table.clone(), Table::with_column)
}
