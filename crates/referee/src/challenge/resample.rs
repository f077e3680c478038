//! A stratified bootstrap of everyone but the target.
//!
//! On one fixed table, an attacker's estimate of the other people is right for some targets by
//! coincidence, and then in every game. Drawing the others afresh takes that luck away.

use std::collections::BTreeMap;

use spillcheck_inference::Rng;
use spillcheck_protocol::{GameSpec, Name};
use spillcheck_table::{Column, Table};

use super::Challenge;

/// Gives each person the private cells of someone like them: in the same stratum of the
/// background, and with as many rows.
pub struct Resampler {
    table: Table,
    /// The private columns that queries can touch.
    columns: Vec<Name>,
    /// For each class, its number of rows a person, and those rows, person by person.
    classes: Vec<(usize, Vec<usize>)>,
}

impl Resampler {
    /// `table` has nothing planted.
    pub fn new(table: &Table, spec: &GameSpec) -> Self {
        let people = table.people();
        let touched = spec.secret.columns().chain(spec.aggregable()).chain(spec.filter_fields());
        let mut columns = Vec::new();
        for name in touched.filter(|&name| !spec.is_public(name) && people.unit() != Some(name)) {
            columns.extend((!columns.contains(name)).then(|| name.clone()));
        }
        let model = columns.iter().find_map(|name| spec.background.as_ref()?.model(name));
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for row in table.live().iter() {
            let rows = || people.of_row(row).into_iter().flat_map(|person| people.rows_of(person));
            if rows().next() == Some(row) {
                let stratum = model.map(|model| model.stratum_of(table, row));
                classes.entry((stratum, rows().count())).or_default().extend(rows());
            }
        }
        let classes = classes.into_iter().map(|((_, each), rows)| (each, rows)).collect();
        Self { table: table.clone(), columns, classes }
    }

    /// `challenge`, which was drawn from the same table, with its targets left as they are.
    pub fn resample(&self, mut challenge: Challenge, rng: &mut Rng) -> Challenge {
        let mut donors: Vec<_> = (0..self.table.height()).collect();
        for (each, rows) in &self.classes {
            for own in rows.chunks(*each) {
                let donor = &rows[rng.index(rows.len() / each) * each..];
                own.iter().zip(donor).for_each(|(&row, &from)| donors[row] = from);
            }
        }
        let targeted = challenge.targeted();
        for name in &self.columns {
            let Some((real, played)) = self.table.column(name).zip(challenge.table.column(name))
            else {
                continue;
            };
            let code = |(row, &from): (usize, &usize)| match targeted.contains(row) {
                true => played.code(row),
                false => real.code(from),
            };
            let column =
                Column::new(name, played.kind().clone(), donors.iter().enumerate().map(code));
            challenge.table = challenge.table.with_column(column);
        }
        challenge
    }
}
