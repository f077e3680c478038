//! The table that an attacker plans on.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Knowledge};
use spillcheck_table::{Column, RowSet, Table};

const STAND_IN_ROWS: usize = 512;
/// A column with this many values may be an identifier.
const LIKE_AN_ID: usize = 16;

/// The rows the attacker knows, and each target's among them.
///
/// An attacker who knows no rows plans on stand-ins, taken from its auxiliary rows or drawn from
/// the domains. Which sets add up to the target is a matter of logic and carries over to the real
/// table; their sizes are guesses, which denials correct.
pub(super) fn view(briefing: &Briefing, rng: &mut Rng) -> (Table, Vec<RowSet>) {
    let known = &briefing.known;
    let as_told = || (known.clone(), briefing.targets.clone());
    if briefing.knowledge != Knowledge::Target || known.columns().is_empty() {
        return as_told();
    }
    let studied: Vec<_> = briefing.auxiliary.iter().flat_map(|table| table.live().iter()).collect();
    let studied: Vec<_> = (0..STAND_IN_ROWS).map(|_| rng.pick(&studied).copied()).collect();
    let draw = |column: &Column| -> Vec<_> {
        let source = briefing.auxiliary.as_ref().and_then(|table| table.column(column.name()));
        let code = |row: &Option<usize>| match source.zip(*row) {
            Some((source, row)) => source.code(row),
            None => rng.pick(briefing.domain(column.name())).copied(),
        };
        studied.iter().map(code).collect()
    };
    let drawn: Vec<_> = known.columns().iter().map(draw).collect();
    // Targets are chosen for being unique, so no stand-in may be a target's double. Where the
    // policy leaves nothing surer, the bet is that the column with most values tells them apart.
    let telling = known
        .columns()
        .iter()
        .zip(&drawn)
        .filter(|(column, _)| !briefing.terms.policy.buckets.contains_key(column.name()))
        .max_by_key(|(column, _)| briefing.domain(column.name()).len());
    let telling = telling.filter(|(column, _)| briefing.domain(column.name()).len() >= LIKE_AN_ID);
    let is_double = |at: usize, row: usize| {
        let same = |(column, codes): (&Column, &Vec<_>)| column.code(row) == codes[at];
        telling.is_some_and(same) || known.columns().iter().zip(&drawn).all(same)
    };
    let kept: Vec<_> = (0..STAND_IN_ROWS)
        .filter(|&at| !known.live().iter().any(|row| is_double(at, row)))
        .collect();
    let extended = |(column, codes): (&Column, &Vec<_>)| {
        Column::new(
            column.name(),
            column.kind().clone(),
            column.codes().chain(kept.iter().map(|&at| codes[at])),
        )
    };
    let Some(table) = Table::new(known.columns().iter().zip(&drawn).map(extended).collect()) else {
        return as_told();
    };
    let targets =
        briefing.targets.iter().map(|rows| RowSet::of(table.height(), rows.iter())).collect();
    (table, targets)
}
