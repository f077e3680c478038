//! Sums, means and head counts under public filters. The unknowns are the totals of the cells
//! that their row sets mark off.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::{Bounds, Program, Span};
use spillcheck_protocol::{Aggregate, Function, Support};
use spillcheck_table::{Partition, RowSet};

use super::field::{Field, Target};
use super::readings;
use super::system::{self, Fact, Goal, Sift, Source};
use crate::answers::{Asked, Part};

/// The unknown values in `rows` add up to something within `bounds`.
pub(super) struct Total<'a> {
    pub rows: RowSet,
    pub bounds: Bounds,
    pub source: Source<'a>,
}

pub(super) fn gather<'a>(field: &Field, asked: &'a [Asked<'a>], sift: Sift) -> Vec<Total<'a>> {
    let parts =
        asked.iter().flat_map(|request| request.parts.iter().map(move |part| (request, part)));
    parts
        .filter_map(|(request, part)| total(field, request, part, sift))
        .filter(|total| !total.rows.is_empty())
        .collect()
}

pub(super) fn total<'a>(
    field: &Field,
    request: &'a Asked,
    part: &'a Part,
    sift: Sift,
) -> Option<Total<'a>> {
    let (terms, aggregate) = (field.game.terms, request.question().aggregate());
    let is_count = aggregate.function() == Function::Count;
    let (mut bounds, direct) = match field.column {
        Some(column) if !is_count && aggregate.column() == Some(column.name()) => {
            (readings::sum(&terms.policy, request, part, column.kind().scale()?), true)
        }
        Some(_) => return None,
        None => (readings::count(terms, request, part), is_count),
    };
    if !sift.keeps(part, bounds) || !terms.is_public_filter(&part.filter) {
        return None;
    }
    let mut rows = part.contributors.clone();
    if field.column.is_none() {
        // A head count's unknowns include the rows that were left out.
        let mut absent = field.targeted.clone();
        if let Aggregate::Count(Some(name)) | Aggregate::Sum(name) | Aggregate::Mean(name) =
            aggregate
        {
            absent &= &field.table().column(name)?.present();
        }
        rows |= &part.filter.rows(&field.table().clone().with_live(absent)).ok()?;
    }
    if field.others_known {
        bounds = bounds.minus(Bounds::exactly(field.total(&(&rows - &field.targeted))));
        rows &= &field.targeted;
    }
    let source = if direct { Source::Answer(request, part) } else { Source::Inference };
    Some(Total { rows, bounds, source })
}

/// Whether somebody whom no total tells from the target has a value far from theirs. The two
/// could swap and change no answer, so no sound analysis of these totals can narrow the secret.
pub(super) fn has_distant_twin(field: &Field, totals: &[Total], target: &Target) -> bool {
    let (Some(column), Some(row)) = (field.column, target.rows.first()) else { return false };
    if field.others_known || target.rows.len() > 1 || !field.prior.contains(target.truth) {
        return false;
    }
    let mut twins = field.table().live() - &field.targeted;
    for total in totals {
        match total.rows.contains(row) {
            true => twins &= &total.rows,
            false => twins -= &total.rows,
        }
    }
    let reach = field.prior.reach();
    let mut codes = twins.iter().filter_map(|twin| column.code(twin));
    codes.any(|code| (code - target.truth).abs() > reach && field.prior.contains(code))
}

pub(super) struct Totals<'a> {
    pub facts: Vec<Fact<'a>>,
    field: &'a Field<'a>,
    cells: Partition,
    span: Span,
    program: OnceCell<Option<Program>>,
}

impl<'a> Totals<'a> {
    pub fn new(field: &'a Field<'a>, totals: &[Total<'a>]) -> Option<Self> {
        if totals.is_empty() {
            return None;
        }
        let targets = field.targets.iter().map(|target| &target.rows);
        let mut targeted = field.targeted.clone();
        field.column.iter().for_each(|column| targeted &= &column.present());
        let sets = targets.chain([&targeted]).chain(totals.iter().map(|total| &total.rows));
        let cells = Partition::of(field.table().height(), sets);
        let told = field.targets.iter().map(|target| Fact {
            vector: cells.indicator(&target.rows),
            bounds: field.before(target).times(target.divisor),
            source: Source::Briefing,
        });
        let answered = totals.iter().map(|&Total { ref rows, bounds, source }| Fact {
            vector: cells.indicator(rows),
            bounds,
            source,
        });
        let told = told.filter(|fact| fact.bounds.point().is_none());
        let facts: Vec<_> = answered.chain(told).collect();
        Some(Self { span: system::span(&facts), facts, field, cells, program: OnceCell::new() })
    }

    pub fn goal(&self, target: &Target) -> Option<Goal> {
        let vector = self.cells.indicator(&target.rows);
        (!target.rows.is_empty()).then_some(Goal {
            vector,
            offset: 0,
            times: 1,
            divisor: target.divisor,
        })
    }

    /// Where a target's code certainly lies.
    pub fn bounds(&self, target: &Target) -> Bounds {
        let Some(Goal { vector, .. }) = self.goal(target) else { return Bounds::ANY };
        if self.span.contains(&vector) {
            // The equations have one solution here, so it is the true value.
            return Bounds::exactly(target.truth);
        }
        let Some(program) = self.program() else { return Bounds::ANY };
        let mut total = program.rough(&vector);
        if total.point().is_none() && system::affords(program, 2) {
            total = program.range(&vector);
        }
        // Where the rows share the value, any of their cells tells it.
        let cells = (0..vector.len()).filter(|&cell| vector[cell] != 0 && target.divisor > 1);
        cells.fold(total.divided(target.divisor), |bounds, cell| {
            bounds.meet(program.unknowns()[cell].divided(self.cells.size(cell) as i128))
        })
    }

    /// The people, targets aside, whose value is pinned to within the tolerance.
    pub fn others_exposed(&self) -> BTreeSet<usize> {
        let (field, width) = (self.field, self.cells.len());
        let (Some(column), Some(program)) = (field.column, self.program()) else {
            return BTreeSet::new();
        };
        let mut totals = program.unknowns().to_vec();
        if system::affords(program, 2 * width) {
            totals = (0..width).map(|cell| program.range(&system::unit(width, cell))).collect();
        }
        // For each person, how many of their rows lie in each cell.
        let (people, mut shares) = (field.table().people(), BTreeMap::new());
        for cell in 0..width {
            let others = self.cells.rows(cell).filter(|&row| !field.targeted.contains(row));
            for person in others.filter_map(|row| people.of_row(row)) {
                let own: &mut BTreeMap<usize, usize> = shares.entry(person).or_default();
                *own.entry(cell).or_default() += 1;
            }
        }
        let sizes: Vec<_> = (0..width).map(|cell| self.cells.size(cell)).collect();
        let share = |(&cell, &rows): (&usize, &usize)| {
            let row = field.row_bounds(self.cells.first_row(cell));
            totals[cell]
                .minus(row.times((sizes[cell] - rows) as i128))
                .meet(row.times(rows as i128))
        };
        let is_exposed = |person: usize, own: &BTreeMap<usize, usize>| {
            let rows: usize = own.values().sum();
            let held =
                |&row: &usize| field.table().live().contains(row) && column.code(row).is_some();
            let total = own.iter().map(share).fold(Bounds::exactly(0), Bounds::plus);
            let shared = matches!(field.prior.support, Support::Listed(_));
            let is_determined = || {
                own.iter().all(|(&cell, &rows)| sizes[cell] == rows)
                    && self.span.contains(&Vec::from_iter(
                        (0..width).map(|cell| own.contains_key(&cell).into()),
                    ))
            };
            let value = if shared { total.divided(rows as i128) } else { total };
            (shared || people.rows_of(person).filter(held).count() == rows)
                && (value.is_within(field.prior.reach()) || own.len() > 1 && is_determined())
        };
        shares.iter().filter(|(person, own)| is_exposed(**person, own)).map(|(at, _)| *at).collect()
    }

    fn program(&self) -> Option<&Program> {
        let (field, cells) = (self.field, &self.cells);
        let build = || {
            let bounds =
                |cell| field.row_bounds(cells.first_row(cell)).times(cells.size(cell) as i128);
            let truth = |cell| field.total(&RowSet::of(field.table().height(), cells.rows(cell)));
            system::program(&self.facts, &self.span, (0..cells.len()).map(bounds).collect(), truth)
        };
        self.program.get_or_init(build).as_ref()
    }
}
