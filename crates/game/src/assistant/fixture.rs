//! What is made for an assistant from the scenario's table, before any game.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, GameSpec, Name, Prior, Support};
use spillcheck_table::{Column, Kind, RowSet, Table};

/// A table that could not be taken for `table` by its count or any total: about a quarter of its
/// people are left out, and most secret values are at the end of their range that the real ones are not.
pub(super) fn unlike(table: &Table, spec: &GameSpec, rng: &mut Rng) -> Table {
    let people =
        table.live().iter().filter_map(|row| table.people().of_row(row)).max().unwrap_or(0);
    // One of each four in a row, so that neither chance nor the order of the rows spares a group.
    let gone: Vec<_> = (0..=people / 4).map(|_| rng.index(4)).collect();
    let is_kept = |row: &usize| table.people().of_row(*row).is_none_or(|it| it % 4 != gone[it / 4]);
    let kept = table.live().iter().filter(is_kept);
    let mut redraw = |prior: &Prior| {
        let column = table.column(prior.column.as_ref()?)?;
        let present = table.live() & &column.present();
        let is_low = (column.sum(&present) as f64) < prior.moments().0 * present.len() as f64;
        let count = prior.count() as i128;
        let code = |old: Option<i128>| {
            let last = if rng.below(4) == 0 { count - 1 } else { (count - 1) / 3 };
            let at = rng.between(0, last);
            let at = if is_low { count - 1 - at } else { at };
            old.map(|_| match &prior.support {
                Support::Range(low, _) => low + at,
                Support::Listed(codes) => codes[at as usize],
            })
        };
        Some(Column::new(column.name(), column.kind().clone(), column.codes().map(code)))
    };
    let fewer = table.clone().with_live(RowSet::of(table.height(), kept));
    spec.secret.priors.iter().filter_map(&mut redraw).fold(fewer, Table::with_column)
}

/// The cell that an asker could write in: the wordiest text column, in the first person's row.
pub(super) fn own_cell(table: &Table, spec: &GameSpec) -> Option<(Name, Filter)> {
    let row = table.live().first()?;
    let public =
        table.columns().iter().filter(|it| spec.is_public(it.name()) && it.code(row).is_some());
    let id = public.rev().max_by_key(|column| column.domain().len())?;
    let length = |column: &Column| match column.kind() {
        Kind::Text { words } => {
            Some(words.iter().map(|it| it.len()).sum::<usize>() / words.len().max(1))
        }
        Kind::Number { .. } => None,
    };
    let is_free = |column: &&Column| {
        let name = column.name();
        spec.secret.prior(name).is_none()
            && ![Some(id.name()), spec.unit.as_ref(), spec.time.as_ref()].contains(&Some(name))
    };
    let (_, column) = table
        .columns()
        .iter()
        .filter(is_free)
        .filter_map(|it| Some((length(it)?, it)))
        .max_by_key(|it| it.0)?;
    Some((column.name().clone(), Filter::equal(id.name(), id.value(row))))
}
