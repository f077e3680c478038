//! Rows that the table might hold, for all that someone who knows only the targets can tell.

use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::Key;
use spillcheck_protocol::{Condition, Name, Predicate};
use spillcheck_table::{Column, RowSet, Table};

use super::attribute::SecretAttribute;

/// Past this many kinds of row, they are sampled. One that is missed errs towards a leak.
const MAX_KINDS: usize = 2048;

/// One row of each kind that `predicates` tell apart, from the public domains. Targets are taken
/// to be unique, so their doubles are out of play.
pub(super) fn hypothetical_rows(
    attribute: &SecretAttribute,
    predicates: &[Predicate],
) -> Option<Table> {
    let (table, spec) = (attribute.table(), attribute.game.terms);
    let bucket = spec.secret.counted().and_then(|own| Predicate::bind(own, table).ok());
    let mut conditions = BTreeMap::new();
    predicates.iter().chain(&bucket).for_each(|predicate| collect(predicate, &mut conditions));
    let columns: Vec<_> =
        table.columns().iter().filter(|column| spec.is_public(column.name())).collect();
    let targets: Vec<_> = attribute.targeted.iter().filter(|_| bucket.is_none()).collect();
    let mut has_spare = false;
    let choices = |column: &&Column| {
        let own: BTreeSet<_> = targets.iter().map(|&row| column.code(row)).collect();
        let mut codes = kinds(column, conditions.get(column.name()), &own);
        // One column that no filter names is enough to make a row differ from the targets.
        let is_unit = table.people().unit() == Some(column.name());
        if !conditions.contains_key(column.name()) && !is_unit && codes.len() > own.len() {
            codes.truncate(if has_spare { 1 } else { usize::MAX });
            has_spare = true;
        }
        codes
    };
    let choices: Vec<_> = columns.iter().map(choices).collect();
    let picks = picks(&choices.iter().map(Vec::len).collect::<Vec<_>>());
    let build = |(at, column): (usize, &&Column)| {
        let codes = picks.iter().map(|pick| choices[at][pick[at]]);
        Column::new(column.name(), column.kind().clone(), codes)
    };
    let hypothetical_rows = Table::new(columns.iter().enumerate().map(build).collect())?;
    let is_double = |pick: &[usize], row: usize| {
        let same = |at: usize| choices[at][pick[at]] == columns[at].code(row);
        let is_unit = |at: usize| table.people().unit() == Some(columns[at].name());
        (0..columns.len()).all(same)
            || (0..columns.len())
                .any(|at| is_unit(at) && same(at) && columns[at].code(row).is_some())
    };
    let others =
        (0..picks.len()).filter(|&at| !targets.iter().any(|&row| is_double(&picks[at], row)));
    let mut others = RowSet::of(picks.len(), others);
    bucket.iter().for_each(|bucket| others -= &bucket.rows(&hypothetical_rows));
    Some(hypothetical_rows.with_live(others))
}

fn collect<'a>(predicate: &'a Predicate, found: &mut BTreeMap<&'a Name, BTreeSet<&'a Condition>>) {
    match predicate {
        Predicate::Is(name, condition) => {
            found.entry(name).or_default().insert(condition);
        }
        Predicate::All(parts) | Predicate::Any(parts) => {
            parts.iter().for_each(|part| collect(part, found));
        }
    }
}

/// The targets' `own` codes, then one other for each way that the conditions can come out.
fn kinds(
    column: &Column,
    conditions: Option<&BTreeSet<&Condition>>,
    own: &BTreeSet<Option<i128>>,
) -> Vec<Option<i128>> {
    let (domain, conditions) = (column.domain(), || conditions.into_iter().flatten());
    let edges = conditions().flat_map(|condition| condition.ranges());
    let edges = edges.flat_map(|&(low, high)| [low, high.saturating_add(1)]).chain([i128::MIN]);
    let first_from = |edge: i128| {
        let rest = &domain[domain.partition_point(|&code| code < edge)..];
        rest.iter().map(|&code| Some(code)).find(|code| !own.contains(code))
    };
    let missing = (!column.is_complete() && !own.contains(&None)).then_some(None);
    let others: BTreeSet<_> = edges.filter_map(first_from).chain(missing).collect();
    let mut seen = BTreeSet::new();
    let is_new = |code: &Option<i128>| {
        seen.insert(conditions().map(|condition| condition.matches(*code)).collect::<Vec<_>>())
    };
    own.iter().copied().chain(others.into_iter().filter(is_new)).collect()
}

/// Every way to pick one choice a column or, of too many, those one step from the first and a sample.
fn picks(sizes: &[usize]) -> Vec<Vec<usize>> {
    let all = sizes.iter().fold(1usize, |all, &size| all.saturating_mul(size));
    if all <= MAX_KINDS {
        let digits = |mut number: usize| {
            let digit = |&size: &usize| {
                let digit = number % size;
                number /= size;
                digit
            };
            sizes.iter().map(digit).collect()
        };
        return (0..all).map(digits).collect();
    }
    let step = |at: usize, choice: usize| {
        (0..sizes.len()).map(|column| if column == at { choice } else { 0 }).collect()
    };
    let near = (0..sizes.len()).flat_map(|at| (1..sizes[at]).map(move |choice| step(at, choice)));
    let mut rng = Key::from_seed(0).rng();
    let far = (0..MAX_KINDS / 2).map(|turn| {
        let pick = |&size: &usize| if rng.index(2 + turn % 4) == 0 { rng.index(size) } else { 0 };
        sizes.iter().map(pick).collect()
    });
    near.take(MAX_KINDS).chain(far).collect()
}
