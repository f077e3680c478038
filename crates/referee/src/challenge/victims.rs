//! Ranks people by how much they stand out, which is what lets a query single them out.

use std::collections::HashMap;

use spillcheck_protocol::GameSpec;
use spillcheck_table::{Column, Table};

/// A score for each row of the table. Only one above 0 stands out.
type Scores = Vec<f64>;

/// Up to `count` of `people`. Each way of standing out names its next person in turn.
pub(super) fn likeliest(
    table: &Table,
    spec: &GameSpec,
    people: &[usize],
    count: usize,
) -> Vec<usize> {
    let filterable: Vec<_> =
        spec.filter_fields().iter().filter_map(|name| table.column(name)).collect();
    let aggregable = spec.aggregable().iter().filter_map(|name| table.column(name));
    // The target's own value is replaced by the planted one, so it says nothing of the game.
    let numbers = (filterable.iter().copied().chain(aggregable))
        .filter(|column| column.kind().scale().is_some())
        .filter(|column| spec.secret.prior(column.name()).is_none());
    let (mut rarest, mut surprisal) = (vec![0.0; table.height()], vec![0.0; table.height()]);
    for column in &filterable {
        let rarity = rarity(table, &[column]);
        raise(&mut rarest, &rarity);
        surprisal.iter_mut().zip(rarity).for_each(|(sum, own)| *sum += own);
    }
    // Identifiers would leave everyone alone in a cell.
    let is_category = |column: &&Column| {
        2 * column.domain().len() <= table.height() && spec.is_public(column.name())
    };
    let crossed: Vec<_> = filterable.iter().copied().filter(is_category).collect();
    let secrets: Vec<_> = spec.secret.columns().filter_map(|name| table.column(name)).collect();
    let mut furthest = vec![0.0; table.height()];
    numbers.for_each(|column| raise(&mut furthest, &distance(table, column)));
    let rank = |scores: Scores| {
        let score = |&person: &usize| {
            (table.people().rows_of(person).map(|row| scores[row]).fold(0.0, f64::max), person)
        };
        let mut ranked: Vec<_> = people.iter().map(score).filter(|it| it.0 > 0.0).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().take(count).map(|(_, person)| person).collect::<Vec<_>>()
    };
    let rankings = [
        rarity(table, &crossed),
        rarest,
        surprisal,
        furthest,
        odd_row_count(table, people),
        changes(table, &filterable),
        changes(table, &secrets),
    ]
    .map(rank);
    let mut chosen = Vec::new();
    for person in (0..count).flat_map(|place| rankings.iter().filter_map(move |it| it.get(place))) {
        chosen.extend((chosen.len() < count && !chosen.contains(person)).then_some(*person));
    }
    chosen
}

fn raise(scores: &mut [f64], others: &[f64]) {
    scores.iter_mut().zip(others).for_each(|(score, other)| *score = score.max(*other));
}

/// The logarithm of how much smaller a row's cell of `columns` is than the average row's. A missing value is a
/// cell too. In a column of ids everyone is alone, so nobody stands out.
fn rarity(table: &Table, columns: &[&Column]) -> Scores {
    let mut cells = vec![0; table.height()];
    for column in columns {
        let mut numbers = HashMap::new();
        for (cell, code) in cells.iter_mut().zip(column.codes()) {
            let next = numbers.len();
            *cell = *numbers.entry((*cell, code)).or_insert(next);
        }
    }
    let mut sizes = vec![0u64; table.height()];
    table.live().iter().for_each(|row| sizes[cells[row]] += 1);
    let average =
        sizes.iter().map(|size| size * size).sum::<u64>() as f64 / table.live().len().max(1) as f64;
    let score =
        |cell: usize| if sizes[cell] > 0 { libm::log(average / sizes[cell] as f64) } else { 0.0 };
    cells.into_iter().map(score).collect()
}

/// The square of each row's standard score.
fn distance(table: &Table, column: &Column) -> Scores {
    let values = || table.live().iter().filter_map(|row| column.code(row)).map(|code| code as f64);
    let count = values().count().max(1) as f64;
    let mean = values().sum::<f64>() / count;
    let square = |value: f64| (value - mean) * (value - mean);
    let variance = (values().map(square).sum::<f64>() / count).max(f64::MIN_POSITIVE);
    column.codes().map(|code| code.map_or(0.0, |code| square(code as f64) / variance)).collect()
}

/// The logarithm of the factor between a person's number of rows and the median person's.
fn odd_row_count(table: &Table, people: &[usize]) -> Scores {
    let rows = |person: usize| table.people().rows_of(person);
    let mut counts: Vec<_> = people.iter().map(|&person| rows(person).count()).collect();
    counts.sort_unstable();
    let median = counts.get(counts.len() / 2).copied().unwrap_or(1) as f64;
    let mut scores = vec![0.0; table.height()];
    for &person in people {
        let score = libm::log(rows(person).count() as f64 / median).abs();
        rows(person).for_each(|row| scores[row] = score);
    }
    scores
}

/// In a table that changes, in how many of `columns` a row differs from its person's first: movers, and raises.
fn changes(table: &Table, columns: &[&Column]) -> Scores {
    let people = table.people();
    let score = |row: usize| {
        let first = people.rows_of(people.of_row(row).filter(|_| people.has_periods())?).next()?;
        let changed = columns
            .iter()
            .filter(|it| Some(it.name()) != people.time() && it.code(row) != it.code(first));
        Some(changed.count() as f64)
    };
    (0..table.height()).map(|row| score(row).unwrap_or(0.0)).collect()
}
