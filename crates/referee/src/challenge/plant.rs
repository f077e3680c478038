//! Draws the secret and lays it over the table.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Prior, Secret};
use spillcheck_table::{Column, RowSet, Table};

use super::{Challenge, Plant, has};

pub(super) fn plant(
    (secret, plant): (&Secret, Plant),
    mut table: Table,
    targets: Vec<RowSet>,
    rng: &mut Rng,
) -> Challenge {
    if let ([prior], [target], true) =
        (secret.priors.as_slice(), targets.as_slice(), secret.is_head_count())
    {
        let count = prior.draw(rng);
        let mut rows: Vec<_> = target.iter().collect();
        // A member is there with all their rows or none. A bucket keeps `count` of its rows.
        let kept =
            if secret.counted().is_some() { count as usize } else { count as usize * rows.len() };
        let live = &(table.live() - target)
            | &RowSet::of(table.height(), rng.sample(&mut rows, kept).iter().copied());
        return Challenge { table: table.with_live(live), targets, truth: vec![count] };
    }
    if let (Some(filter), [target]) = (secret.has(), targets.as_slice()) {
        let is_had = rng.coin();
        let table = has::plant(table, filter, target, is_had, rng);
        return Challenge { table, targets, truth: vec![is_had.into()] };
    }
    for prior in secret.priors.iter().filter(|_| plant != Plant::None) {
        let is_total = prior.is_total(table.people().has_periods());
        let Some(column) = prior.column.as_ref().and_then(|name| table.column(name)) else {
            continue;
        };
        let column = match plant {
            Plant::All => redrawn(column, prior, &table, rng),
            _ => column.clone(),
        };
        let cells = targets
            .iter()
            .flat_map(|rows| spread(prior.draw(rng), is_total, rows.iter().collect(), &column));
        table = table.with_column(column.patched(cells));
    }
    let truth =
        secret.cells().map(|(target, prior)| value_of(&targets[target], prior, &table)).collect();
    Challenge { table, targets, truth }
}

/// A person's total over their rows, or the one value that their rows share.
fn value_of(rows: &RowSet, prior: &Prior, table: &Table) -> i128 {
    let column = prior.column.as_ref().and_then(|name| table.column(name));
    let mut codes = rows.iter().filter_map(|row| column?.code(row));
    match prior.is_total(table.people().has_periods()) {
        true => codes.sum(),
        false => codes.next().unwrap_or(0),
    }
}

/// The cells that give one person the value `code`. Missing cells stay missing, unless all are.
fn spread(
    code: i128,
    is_total: bool,
    mut rows: Vec<usize>,
    column: &Column,
) -> Vec<(usize, Option<i128>)> {
    if rows.iter().any(|&row| column.code(row).is_some()) {
        rows.retain(|&row| column.code(row).is_some());
    }
    let parts = rows.len() as i128;
    let share = |part: i128| match is_total {
        true => code.div_euclid(parts) + i128::from(part < code.rem_euclid(parts)),
        false => code,
    };
    rows.iter().zip(0..).map(|(&row, part)| (row, Some(share(part)))).collect()
}

/// The column with a fresh draw for everyone in play who has a value.
fn redrawn(column: &Column, prior: &Prior, table: &Table, rng: &mut Rng) -> Column {
    let people = table.people();
    let rows = table.live() & &column.present();
    let (mut cells, mut done) = (Vec::with_capacity(rows.len()), rows.emptied());
    rows.iter().for_each(|row| match people.unit().and_then(|_| people.of_row(row)) {
        None => cells.push((row, prior.draw(rng))),
        Some(_) if done.contains(row) => {}
        Some(person) => {
            let own = spread(
                prior.draw(rng),
                prior.is_total(people.has_periods()),
                people.rows_of(person).collect(),
                column,
            );
            own.iter().for_each(|(row, _)| done.insert(*row));
            cells.extend(own.into_iter().filter_map(|(row, code)| Some((row, code?))));
        }
    });
    Column::sparse(column.name(), column.kind().clone(), table.height(), &cells)
}
