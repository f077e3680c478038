//! Totals as they look under `knowledge: target`, where nobody has said which rows a filter matches.
//!
//! The cells are all those that the filters could mark off, with or without a real row in them.
//! Only released counts, and what `min_group_size` did, say how many rows a cell holds.

use std::collections::HashSet;

use spillcheck_inference::{Bounds, ConstraintSystem};
use spillcheck_protocol::Predicate;
use spillcheck_table::Partition;

use super::attribute::{SecretAttribute, Target};
use super::facts::{Evidence, Fact, Goal, Source, system_of};
use super::hypothetical::hypothetical_rows;
use super::{readings, totals};
use crate::resolved::ResolvedQuery;

/// Among this many counts, the difference of each two is stated outright.
const MAX_PAIRED: usize = 24;

pub(super) struct UnknownRows<'a> {
    pub facts: Vec<Fact<'a>>,
    /// The cells with real rows. They come first in every vector.
    cells: Partition,
    pub system: ConstraintSystem,
}

impl<'a> UnknownRows<'a> {
    pub fn new(attribute: &SecretAttribute, queries: &'a [ResolvedQuery<'a>]) -> Self {
        let (table, spec) = (attribute.table(), attribute.game.terms);
        let (mut predicates, mut sets, mut sums, mut counts) = (vec![], vec![], vec![], vec![]);
        for (request, part) in
            queries.iter().flat_map(|own| own.parts.iter().map(move |p| (own, p)))
        {
            let total = totals::total(attribute, request, part, Evidence::Certain);
            let count = Some(readings::count(spec, request, part)).filter(|&count| {
                count != Bounds::ANY && attribute.column.is_some() && part.is_public(spec)
            });
            let predicate = (total.is_some() || count.is_some())
                .then(|| Predicate::bind(&part.filter(), table));
            let Some(Ok(predicate)) = predicate else { continue };
            sums.extend(total.as_ref().map(|total| (sets.len(), total.bounds, total.source)));
            counts.extend(count.map(|count| (sets.len(), count)));
            sets.push(total.map_or_else(|| part.contributors.clone(), |total| total.rows));
            predicates.push(predicate);
        }
        let present = attribute.column.map(|column| &*column.present() & table.live());
        let known =
            attribute.targets.iter().map(|target| &target.rows).chain([&attribute.targeted]);
        let cells = Partition::of(table.height(), known.chain(&present).chain(&sets));
        let (real, first) = (cells.len(), |cell| cells.first_row(cell));
        let is_target = |cell: usize| cell < real && attribute.targeted.contains(first(cell));
        let is_valued = |cell: usize| {
            cell >= real || present.as_ref().is_none_or(|rows| rows.contains(first(cell)))
        };
        let mut vectors: Vec<_> = sets.iter().map(|rows| cells.indicator(rows)).collect();
        let others = (0..real).filter(|&cell| !is_target(cell) && is_valued(cell));
        let width = real + add_hypothetical_cells(attribute, &predicates, others, &mut vectors);

        let mut sizes = vec![Bounds::at_least(0); width];
        for cell in (0..real).filter(|&cell| is_target(cell)) {
            sizes[cell] = Bounds::exactly(cells.size(cell) as i128);
        }
        let counts =
            with_differences(counts.iter().map(|&(at, count)| (vectors[at].clone(), count)));
        let true_size = |cell| if cell < real { cells.size(cell) as i128 } else { 0 };
        let sizes = narrowed(sizes, &counts);

        let stranger = (table.live() - &attribute.targeted).first();
        let each = stranger.map_or(Bounds::ANY, |row| attribute.row_bounds(row));
        let unknown = |cell: usize| match attribute.column {
            _ if !is_valued(cell) => Bounds::exactly(0),
            _ if is_target(cell) => attribute.row_bounds(first(cell)).times(true_size(cell)),
            Some(_) => product(each, sizes[cell]),
            None => Bounds::at_least(0),
        };
        let only = |vector: &[i8], keep: &dyn Fn(usize) -> bool| -> Vec<i8> {
            (0..width).map(|cell| if keep(cell) { vector[cell] } else { 0 }).collect()
        };
        let answered = sums.iter().map(|&(at, bounds, source)| Fact {
            vector: only(&vectors[at], &|cell| sizes[cell].high != Some(0)),
            bounds,
            source,
        });
        // A count also limits what the others in its set can add up to.
        let limited = counts.iter().filter(|count| count.bounds.high.is_some()).map(|count| {
            let inside = || (0..width).filter(|&cell| count.vector[cell] != 0);
            let own = inside().filter(|&cell| is_target(cell)).map(true_size).sum();
            let mut rows = count.bounds.minus(Bounds::exactly(own));
            rows.low = rows.low.filter(|_| inside().all(is_valued));
            let vector = only(&count.vector, &|cell| !is_target(cell));
            Fact { vector, bounds: product(each, rows), source: Source::Inference }
        });
        let told = attribute.targets.iter().map(|target| Fact {
            vector: padded(cells.indicator(&target.rows), width),
            bounds: attribute.before(target).times(target.divisor),
            source: Source::Briefing,
        });
        let facts: Vec<_> = answered
            .chain(limited)
            .chain(told.filter(|fact| fact.bounds.point().is_none()))
            .collect();
        let system = system_of(&facts, (0..width).map(unknown).collect());
        Self { facts, cells, system }
    }

    pub fn goal(&self, target: &Target) -> Option<Goal> {
        Goal::of_total(target, &self.cells, self.system.width())
    }

    /// Where a target's code certainly lies.
    pub fn bounds(&self, target: &Target) -> Bounds {
        self.goal(target).map_or(Bounds::ANY, |goal| goal.bounds(&self.system, &self.cells))
    }
}

/// Extends each predicate's vector by the cells that could hold a row, unless one of the `others`
/// already stands for them. Returns how many that makes.
fn add_hypothetical_cells(
    attribute: &SecretAttribute,
    predicates: &[Predicate],
    others: impl Iterator<Item = usize>,
    vectors: &mut [Vec<i8>],
) -> usize {
    let Some(table) = hypothetical_rows(attribute, predicates) else { return 0 };
    let mut seen: HashSet<Vec<i8>> =
        others.map(|cell| vectors.iter().map(|vector| vector[cell]).collect()).collect();
    let (before, sets) =
        (seen.len(), Vec::from_iter(predicates.iter().map(|own| own.rows(&table))));
    let cells = Partition::of(table.height(), &sets);
    for row in (0..cells.len()).map(|cell| cells.first_row(cell)) {
        let marks: Vec<i8> = sets.iter().map(|rows| rows.contains(row).into()).collect();
        if seen.insert(marks.clone()) {
            vectors.iter_mut().zip(marks).for_each(|(vector, mark)| vector.push(mark));
        }
    }
    seen.len() - before
}

/// Counts as facts, with what lies between two exact ones of which one holds the other.
fn with_differences(counts: impl Iterator<Item = (Vec<i8>, Bounds)>) -> Vec<Fact<'static>> {
    let fact = |(vector, bounds)| Fact { vector, bounds, source: Source::Inference };
    let mut facts: Vec<_> = counts.map(fact).collect();
    let exact = || facts.iter().filter(|fact| fact.bounds.point().is_some()).take(MAX_PAIRED);
    let between = |(wide, narrow): (&Fact, &Fact)| {
        let vector: Vec<_> = wide.vector.iter().zip(&narrow.vector).map(|(a, b)| a - b).collect();
        (vector.contains(&1) && !vector.contains(&-1))
            .then(|| fact((vector, wide.bounds.minus(narrow.bounds))))
    };
    let pairs = exact().flat_map(|wide| exact().map(move |narrow| (wide, narrow)));
    let differences: Vec<_> = pairs.filter_map(between).collect();
    facts.extend(differences);
    facts
}

/// How many rows each cell can hold, given the counts.
fn narrowed(sizes: Vec<Bounds>, counts: &[Fact]) -> Vec<Bounds> {
    let is_limited = counts.iter().any(|count| count.bounds.high.is_some());
    if is_limited { system_of(counts, sizes).tightest_unknowns() } else { sizes }
}

/// The total of some number of `rows`, with a value within `each`.
fn product(each: Bounds, rows: Bounds) -> Bounds {
    if rows.high == Some(0) {
        return Bounds::exactly(0);
    }
    let fewest = Some(rows.low.unwrap_or(0).max(0));
    let end = |value: Option<i128>, outward: i128| {
        value?.checked_mul(if value?.signum() == outward { rows.high } else { fewest }?)
    };
    Bounds { low: end(each.low, -1), high: end(each.high, 1) }
}

fn padded(mut vector: Vec<i8>, width: usize) -> Vec<i8> {
    vector.resize(width, 0);
    vector
}
