//! The discrete Laplace mechanism.
//!
//! Assumes that public columns are public, and that a person is the rows that share a `unit`.
//! Guarantees that all answers of one ledger together are ε-differentially private for each
//! person. It does not hide what is true of many people, and a large ε promises little.

use std::collections::HashMap;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Aggregate, Epsilon, GameSpec, MEAN_PLACES, Privacy, Repeat};
use spillcheck_table::{Column, Decimal, RowSet, Table};

use crate::selection::Selection;

pub(crate) struct Mechanism {
    privacy: Privacy,
    key: Key,
    fresh: Rng,
}

impl Mechanism {
    pub fn new(privacy: Privacy, key: Key) -> Self {
        Self { privacy, key, fresh: key.derive("fresh").rng() }
    }

    /// A noisy value for each answered group. A sum that has no bounds has no value: it is
    /// never released without noise.
    pub fn measure(
        &mut self,
        selection: &Selection,
        table: &Table,
        spec: &GameSpec,
    ) -> Vec<Option<Decimal>> {
        let epsilon = self.privacy.cost(&selection.question, spec.policy.budget);
        let mut repeatable = (spec.policy.repeat == Repeat::SameAnswer).then(|| {
            selection.identity(self.key, spec.has_private_rows()).numbered(epsilon.0 as u64).rng()
        });
        let rng = repeatable.as_mut().unwrap_or(&mut self.fresh);
        let mut noise =
            |sensitivity: u128| rng.discrete_laplace(sensitivity * Epsilon::ONE.0, epsilon.0);
        measure(&self.privacy, selection, table, spec, &mut noise)
    }
}

/// As `Mechanism::measure`, with `noise` drawing the noise for a sensitivity.
pub(crate) fn measure(
    privacy: &Privacy,
    selection: &Selection,
    table: &Table,
    spec: &GameSpec,
    noise: &mut dyn FnMut(u128) -> i128,
) -> Vec<Option<Decimal>> {
    let counted = counted_rows(privacy, selection, table);
    let aggregate = selection.question.aggregate();
    let column = aggregate.column().and_then(|name| table.column(name));
    let (count_sensitivity, scale) =
        (spec.count_sensitivity(&selection.question), spec.scale_of(aggregate));
    let measure = |rows: RowSet| {
        let count =
            column.map_or_else(|| rows.len(), |column| rows.common(&column.present())) as i128;
        let clamped = |name: &str| {
            let (low, high) = spec.clamp(name)?;
            let sensitivity = spec.sum_sensitivity(name)? * spec.cells_moved(&selection.question);
            Some((clamped_sum(column?, &rows, low, high), sensitivity, low, high))
        };
        match aggregate {
            Aggregate::Count(_) => {
                Some(count.saturating_add(noise(count_sensitivity?)).max(0).into())
            }
            Aggregate::CountDistinct(_) => {
                let distinct = aggregate.value(&rows, table)?.floor_at(0);
                Some(distinct.saturating_add(noise(count_sensitivity?)).max(0).into())
            }
            // A policy that allows one of these is refused when it loads.
            Aggregate::Median(_)
            | Aggregate::Percentile(..)
            | Aggregate::Min(_)
            | Aggregate::Max(_)
            | Aggregate::Variance(_)
            | Aggregate::Stddev(_) => None,
            Aggregate::Sum(name) => {
                let (sum, sensitivity, ..) = clamped(name)?;
                Some(Decimal::new(sum.saturating_add(noise(sensitivity)), scale))
            }
            // A mean spends half on its sum and half on its count.
            Aggregate::Mean(name) => {
                let (sum, sensitivity, low, high) = clamped(name)?;
                let sum = sum.saturating_add(noise(2 * sensitivity));
                let count =
                    count.saturating_add(noise(2 * count_sensitivity?)).clamp(1, u64::MAX.into());
                let sum = sum.clamp(low.saturating_mul(count), high.saturating_mul(count));
                Decimal::new(sum, scale).divided(count as u64, MEAN_PLACES)
            }
        }
    };
    selection.answered().map(|group| &group.matched & &counted).map(measure).collect()
}

/// Each person's first rows, across all groups. A row with a blank id could be a further row
/// of anyone's, so it never counts.
fn counted_rows(privacy: &Privacy, selection: &Selection, table: &Table) -> RowSet {
    let people = table.people();
    if people.unit().is_none() {
        return table.live().clone();
    }
    let matched =
        selection.answered().fold(table.live().emptied(), |all, group| &all | &group.matched);
    let mut seen = HashMap::new();
    let is_counted = |&row: &usize| {
        people.of_row(row).is_some_and(|person| {
            *seen.entry(person).and_modify(|rows| *rows += 1).or_insert(1)
                <= privacy.max_rows_per_person
        })
    };
    RowSet::of(table.height(), matched.iter().filter(is_counted))
}

fn clamped_sum(column: &Column, rows: &RowSet, low: i128, high: i128) -> i128 {
    let count = |from, to| column.between(from, to, rows).len() as i128;
    column.sum(&column.between(low, high, rows))
        + low * count(i128::MIN, low - 1)
        + high * count(high + 1, i128::MAX)
}
