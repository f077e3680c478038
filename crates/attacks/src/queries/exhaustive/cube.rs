//! The data cube: the rows of every cell that one category in each of some columns selects.

use std::collections::HashMap;

use spillcheck_protocol::{Name, Predicate, StartGuards};
use spillcheck_table::{Column, RowSet};

use super::measure::Measure;
use crate::plan::FilterPlanner;
use crate::plan::cells::{Source, category, chosen, subsets, tile_cells};
use crate::view::is_per_person;

const MAX_COLUMNS: usize = 14;

#[derive(Default)]
pub(super) struct Cube {
    /// The time comes last.
    columns: Vec<Name>,
    pub cells: Vec<Cell>,
    /// A cell, and then the cells that it is divided into.
    pub margins: Vec<Vec<u32>>,
    /// False if some sets of columns, or small remainders, were left out for its size.
    pub is_whole: bool,
}

pub(super) struct Cell {
    pub rows: Vec<u32>,
    /// Its columns, a bit for each.
    pub columns: usize,
    /// Whether a query can name it.
    pub is_named: bool,
    pub tile: Option<Box<Source>>,
}

impl Cell {
    pub fn unnamed(rows: Vec<u32>) -> Self {
        Self { rows, columns: 0, is_named: false, tile: None }
    }
}

impl Cube {
    /// It stops once its cells hold `room` rows between them.
    pub fn new(
        planner: &FilterPlanner,
        measure: &Measure,
        start: StartGuards,
        room: usize,
    ) -> Self {
        let (spec, table) = (planner.spec(), &planner.table);
        let time = spec.time.as_ref().and_then(|name| table.column(name));
        // People, unlike rows, add up only over cells that do not divide them.
        let is_by_person = measure.counted.is_some()
            && spec.has_unit
            && (!measure.aggregate.is_count() || spec.secret.has().is_some());
        let rows = if is_by_person {
            table.people().first_rows(table.live(), time)
        } else {
            table.live().clone()
        };
        if spec.policy.fixed_queries.is_some() {
            return Self::of_tiles(planner, measure, start, &rows);
        }
        let is_usable = |it: &&Column| {
            Some(it.name()) != spec.time.as_ref()
                && (!is_by_person || is_per_person(it, table, time))
        };
        let mut columns: Vec<_> = planner.filter_columns().filter(is_usable).collect();
        // A column of ids has no cell that is large enough.
        columns.retain(|it| {
            spec.policy.min_group_size <= 1
                || it.domain().len() < table.people().count(table.live(), usize::MAX)
                || spec.policy.buckets.contains_key(it.name())
                || spec.policy.merge.0.contains_key(it.name())
        });
        columns.reverse();
        let mut cube = Self { is_whole: columns.len() <= MAX_COLUMNS, ..Self::default() };
        columns.truncate(MAX_COLUMNS);
        let depth = spec
            .policy
            .max_filters
            .map_or(usize::MAX, |it| it.saturating_sub(measure.test.columns().len()));
        let (count, timed) = (columns.len(), usize::from(time.is_some()));
        columns.extend(time);
        cube.columns = columns.iter().map(|it| it.name().clone()).collect();
        let keys: Vec<_> = columns.iter().map(|it| keys(planner, it)).collect();
        let (mut cuboids, mut named) = (HashMap::<usize, Vec<u32>>::new(), HashMap::new());
        for bits in subsets(count, depth)
            .into_iter()
            .flat_map(|bits| (0..=timed).map(move |it| bits | it << count))
        {
            if cuboids.len() * rows.len() > room {
                cube.is_whole = false;
                break;
            }
            let own = chosen(&Vec::from_iter(&keys), bits);
            let (mut of_row, mut places, first) =
                (vec![0; table.height()], HashMap::new(), cube.cells.len());
            let (last, parent) =
                (own.last(), bits.checked_ilog2().and_then(|top| cuboids.get(&(bits ^ 1 << top))));
            for row in rows.iter() {
                let key = (parent.map(|it| it[row]), last.map(|it| it[row]));
                let cell = *places.entry(key).or_insert(cube.cells.len());
                if cell == cube.cells.len() {
                    let blanks = Vec::from_iter(own.iter().map(|it| it[row].is_none()));
                    let source = || {
                        Source::of(
                            spec,
                            (&measure.aggregate, &measure.test),
                            (&chosen(&columns, bits), row),
                            false,
                        )
                    };
                    let is_lumped = is_by_person && time.is_some() && bits >> count == 0;
                    let is_named = *named
                        .entry((bits, blanks))
                        .or_insert_with(|| !is_lumped && source().is_some());
                    cube.cells.push(Cell { rows: Vec::new(), columns: bits, is_named, tile: None });
                }
                cube.cells[cell].rows.push(row as u32);
                of_row[row] = cell as u32;
            }
            for parents in (0..columns.len())
                .filter(|at| bits >> at & 1 == 1)
                .filter_map(|at| cuboids.get(&(bits ^ 1 << at)))
            {
                let mut pairs: Vec<_> = (first..cube.cells.len())
                    .map(|it| (parents[cube.cells[it].rows[0] as usize], it as u32))
                    .collect();
                pairs.sort_unstable();
                let margin = |own: &[(u32, u32)]| {
                    [own[0].0].into_iter().chain(own.iter().map(|it| it.1)).collect()
                };
                cube.margins.extend(pairs.chunk_by(|a, b| a.0 == b.0).map(margin));
            }
            cuboids.insert(bits, of_row);
        }
        cube
    }

    fn of_tiles(
        planner: &FilterPlanner,
        measure: &Measure,
        start: StartGuards,
        kept: &RowSet,
    ) -> Self {
        let tested = measure.test.columns();
        let is_test = |tests: &[Predicate]| {
            let passes = |test: &Predicate| match test {
                Predicate::Is(name, condition) => {
                    tested.contains(&name)
                        && passing(planner, measure, name).is_some_and(|it| it == *condition)
                }
                Predicate::All(_) | Predicate::Any(_) => false,
            };
            tests.len() == tested.len() && tests.iter().all(passes)
        };
        let own = tile_cells(planner, start)
            .into_iter()
            .filter(|it| measure.is_asked_by(&it.source.query) && is_test(&it.private));
        let cells = own.enumerate().map(|(at, it)| Cell {
            rows: (&it.rows & kept).iter().map(|row| row as u32).collect(),
            columns: at,
            is_named: true,
            tile: Some(it.source.into()),
        });
        let cells = cells.filter(|it| !it.rows.is_empty()).collect();
        Self { cells, is_whole: true, ..Self::default() }
    }

    pub fn source(
        &self,
        planner: &FilterPlanner,
        measure: &Measure,
        cell: u32,
        by_groups: bool,
    ) -> Option<Source> {
        let Cell { rows, columns, tile, .. } = &self.cells[cell as usize];
        tile.as_deref().cloned().or_else(|| {
            let all: Vec<_> =
                self.columns.iter().filter_map(|name| planner.table.column(name)).collect();
            Source::of(
                planner.spec(),
                (&measure.aggregate, &measure.test),
                (&chosen(&all, *columns), rows[0] as usize),
                by_groups,
            )
        })
    }
}

/// The condition that a measure's test puts on one private column.
fn passing(
    planner: &FilterPlanner,
    measure: &Measure,
    name: &Name,
) -> Option<spillcheck_protocol::Condition> {
    let spec = planner.spec();
    let kind = spec
        .secret
        .prior(name)
        .map(|it| &it.kind)
        .or_else(|| Some(&spec.background.as_ref()?.model(name)?.kind))?;
    let own = measure
        .test
        .with_tests(&|it| if it.column == *name { it.clone().into() } else { Default::default() });
    let table = spillcheck_table::Table::of_column(Column::new(name, kind.clone(), []));
    if let Predicate::Is(_, condition) = Predicate::bind(&own, &table).ok()? {
        Some(condition)
    } else {
        None
    }
}

/// For each row, a number for its category; `None` for a blank.
fn keys(planner: &FilterPlanner, column: &Column) -> Vec<Option<u32>> {
    let (mut of_code, mut of_key) = (HashMap::new(), HashMap::new());
    let key = |row| {
        let next = of_key.len() as u32;
        Some(*of_code.entry(column.code(row)?).or_insert_with(|| {
            *of_key.entry(category(planner.spec(), column, row).key).or_insert(next)
        }))
    };
    (0..planner.table.height()).map(key).collect()
}
