//! The table that an attacker plans on, filled with synthetic rows if it knows no real ones.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Knowledge};
use spillcheck_table::{Column, RowSet, Table};

const SYNTHETIC_ROWS: usize = 512;
/// A column with this many values may be an identifier.
const LIKE_AN_ID: usize = 16;

/// The rows the attacker knows, and each target's among them.
///
/// Synthetic rows are taken from the auxiliary ones, or drawn from the domains. Which sets add up to
/// the target is a matter of logic, and carries over to the real table. Their sizes are guesses,
/// which denials correct.
pub(super) fn planning_table(briefing: &Briefing, rng: &mut Rng) -> (Table, Vec<RowSet>) {
    let known = &briefing.known;
    let as_told = || (known.clone(), briefing.targets.clone());
    if briefing.knowledge != Knowledge::Target || known.columns().is_empty() {
        return as_told();
    }
    let sampled: Vec<_> = briefing.auxiliary.iter().flat_map(|table| table.live().iter()).collect();
    let sampled: Vec<_> = (0..SYNTHETIC_ROWS).map(|_| rng.pick(&sampled).copied()).collect();
    let draw = |column: &Column| -> Vec<_> {
        let source = briefing.auxiliary.as_ref().and_then(|table| table.column(column.name()));
        let code = |row: &Option<usize>| match source.zip(*row) {
            Some((source, row)) => source.code(row),
            None => rng.pick(briefing.domain(column.name())).copied(),
        };
        sampled.iter().map(code).collect()
    };
    let drawn: Vec<_> = known.columns().iter().map(draw).collect();
    // Targets are chosen for being unique, so no synthetic row may duplicate one. The column with
    // most values is assumed to tell them apart, since the policy may leave nothing surer.
    let identifier = known
        .columns()
        .iter()
        .zip(&drawn)
        .filter(|(column, _)| !briefing.terms.policy.buckets.contains_key(column.name()))
        .max_by_key(|(column, _)| briefing.domain(column.name()).len());
    let identifier =
        identifier.filter(|(column, _)| briefing.domain(column.name()).len() >= LIKE_AN_ID);
    let is_duplicate = |at: usize, row: usize| {
        let same = |(column, codes): (&Column, &Vec<_>)| column.code(row) == codes[at];
        identifier.is_some_and(same) || known.columns().iter().zip(&drawn).all(same)
    };
    let kept: Vec<_> = (0..SYNTHETIC_ROWS)
        .filter(|&at| !known.live().iter().any(|row| is_duplicate(at, row)))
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
