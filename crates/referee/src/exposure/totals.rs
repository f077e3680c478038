//! Sums, means and head counts under public filters. The unknowns are the totals of the cells
//! that their row sets mark off.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::{Bounds, ConstraintSystem};
use spillcheck_protocol::{Filter, Knowledge, Meaning, Predicate};
use spillcheck_table::{Partition, RowSet};

use super::attribute::{SecretAttribute, Target};
use super::facts::{Evidence, Fact, Goal, Source, multiplicities, system_of};
use super::readings;
use crate::resolved::{ResolvedGroup, ResolvedQuery};

/// The unknown values in `rows` add up to something within `bounds`.
pub(super) struct Total<'a> {
    pub rows: RowSet,
    pub bounds: Bounds,
    pub source: Source<'a>,
}

pub(super) fn gather<'a>(
    attribute: &SecretAttribute,
    queries: &'a [ResolvedQuery<'a>],
    evidence: Evidence,
) -> Vec<Total<'a>> {
    let parts =
        queries.iter().flat_map(|request| request.parts.iter().map(move |part| (request, part)));
    parts
        .filter_map(|(request, part)| total(attribute, request, part, evidence))
        .filter(|total| !total.rows.is_empty())
        .collect()
}

pub(super) fn total<'a>(
    attribute: &SecretAttribute,
    request: &'a ResolvedQuery,
    part: &'a ResolvedGroup,
    evidence: Evidence,
) -> Option<Total<'a>> {
    let (spec, aggregate) = (attribute.game.terms, request.question().aggregate());

    if let Some(has) = spec.secret.has() {
        return of_having(attribute, has, (request, part), evidence);
    }
    let (mut bounds, direct) = match attribute.column {
        Some(column) if aggregate.summed() == Some(column.name()) => {
            (readings::total(spec, request, part), true)
        }
        Some(_) => return None,
        None => (readings::count(spec, request, part), aggregate.is_count()),
    };
    if !evidence.keeps(part, bounds) || !part.is_public(spec) {
        return None;
    }
    let mut rows = part.contributors.clone();
    if attribute.column.is_none() {
        // A head count's unknowns include the rows that were left out.
        let mut absent = attribute.targeted.clone();
        if let Some(name) = aggregate.column() {
            absent &= &attribute.table().column(name)?.present();
        }
        rows |= &part.filter().rows(&attribute.table().clone().with_live(absent)).ok()?;
    }
    if attribute.others_known {
        bounds = bounds.minus(Bounds::exactly(attribute.total(&(&rows - &attribute.targeted))));
        rows &= &attribute.targeted;
    }
    let source = if direct { Source::Answer(request, part) } else { Source::Inference };
    Some(Total { rows, bounds, source })
}

/// A count of the people who have a row that matches `has`, among whole people.
fn of_having<'a>(
    attribute: &SecretAttribute,
    has: &Filter,
    (request, part): (&'a ResolvedQuery, &'a ResolvedGroup),
    evidence: Evidence,
) -> Option<Total<'a>> {
    let (spec, table, aggregate) =
        (attribute.game.terms, attribute.table(), request.question().aggregate());
    let mut bounds = match aggregate.meaning() {
        _ if attribute.game.knowledge == Knowledge::Target || part.zeroed || part.unexplained => {
            return None;
        }
        Meaning::Distinct(name) if spec.unit.as_ref() == Some(name) => {
            part.observation.interval(spec.policy.perturbation(aggregate).distortion(), 0)
        }
        _ if !spec.has_unit && aggregate.is_count() && aggregate.column().is_none() => {
            readings::count(spec, request, part)
        }
        _ => return None,
    };
    let whole = Predicate::bind(&part.filter(), table).ok()?;
    let tests =
        if let Predicate::All(tests) = &whole { tests.clone() } else { vec![whole.clone()] };
    let public =
        Predicate::All(tests.into_iter().filter(|it| spec.is_public_predicate(it)).collect());
    let (matched, people) = (public.rows(table), table.people());
    let is_whole = |row| {
        people.of_row(row).is_some_and(|it| people.rows_of(it).all(|own| matched.contains(own)))
    };
    let mut rows = people.first_rows(&matched, None);
    let is_plain =
        public.and(Predicate::bind(has, table).ok()?) == whole && rows.iter().all(is_whole);
    if attribute.others_known {
        bounds = bounds.minus(Bounds::exactly(attribute.total(&(&rows - &attribute.targeted))));
        rows &= &attribute.targeted;
    }
    (is_plain && evidence.keeps(part, bounds)).then_some(Total {
        rows,
        bounds,
        source: Source::Answer(request, part),
    })
}

/// Whether somebody who is in the same sets as the target has a value far from theirs. The two
/// could swap and change no answer, so no sound analysis of these totals can narrow the secret.
pub(super) fn has_distant_twin(
    attribute: &SecretAttribute,
    totals: &[Total],
    target: &Target,
) -> bool {
    let (Some(column), Some(row)) = (attribute.column, target.rows.first()) else { return false };
    if attribute.others_known
        || attribute.has_spells()
        || target.rows.len() > 1
        || !attribute.prior.contains(target.truth)
    {
        return false;
    }
    let (with, without): (Vec<_>, Vec<_>) = totals.iter().partition(|it| it.rows.contains(row));
    let mut twins = attribute.table().live() - &attribute.targeted;
    with.iter().for_each(|total| twins &= &total.rows);
    without.iter().for_each(|total| twins -= &total.rows);
    let reach = attribute.prior.reach();
    let mut codes = twins.iter().filter_map(|twin| column.code(twin));
    codes.any(|code| (code - target.truth).abs() > reach && attribute.prior.contains(code))
}

pub(super) struct Totals<'a> {
    pub facts: Vec<Fact<'a>>,
    attribute: &'a SecretAttribute<'a>,
    cells: Partition,
    /// With no bounds on the unknowns, since finding those takes a pass over the table.
    pub unbounded: ConstraintSystem,
    bounded: OnceCell<ConstraintSystem>,
}

impl<'a> Totals<'a> {
    pub fn new(attribute: &'a SecretAttribute<'a>, totals: &[Total<'a>]) -> Option<Self> {
        if totals.is_empty() {
            return None;
        }
        let folded: Vec<_> = attribute.targets.iter().map(|it| attribute.folded(it)).collect();
        let layers: Vec<_> = totals.iter().map(|it| attribute.layers(&it.rows)).collect();
        let targets = folded.iter().map(|target| &target.rows);
        let mut targeted = attribute.targeted.clone();
        attribute.column.iter().for_each(|column| targeted &= &column.present());
        let sets = targets.chain([&targeted]).chain(layers.iter().flatten());
        let cells = Partition::of(attribute.table().height(), sets);
        let told = folded.iter().map(|target| Fact {
            vector: cells.indicator(&target.rows),
            bounds: attribute.before(target).times(target.divisor),
            source: Source::Briefing,
        });
        let answered =
            totals.iter().zip(&layers).filter_map(|(&Total { bounds, source, .. }, layers)| {
                Some(Fact { vector: multiplicities(&cells, layers)?, bounds, source })
            });
        let told = told.filter(|fact| fact.bounds.point().is_none());
        let facts: Vec<_> = answered.chain(told).collect();
        let unbounded = system_of(&facts, vec![Bounds::ANY; cells.len()]);
        Some(Self { facts, attribute, cells, unbounded, bounded: OnceCell::new() })
    }

    pub fn goal(&self, target: &Target) -> Option<Goal> {
        Goal::of_total(&self.attribute.folded(target), &self.cells, self.cells.len())
    }

    /// Where a target's code certainly lies.
    pub fn bounds(&self, target: &Target) -> Bounds {
        let Some(goal) = self.goal(target) else { return Bounds::ANY };
        match self.unbounded.value(&goal.vector) {
            Some(total) => Bounds::exactly(total).divided(goal.divisor),
            None => goal.bounds(self.bounded(), &self.cells),
        }
    }

    /// The people, targets aside, whose value is pinned to within the tolerance.
    pub fn others_exposed(&self) -> BTreeSet<usize> {
        let (attribute, width) = (self.attribute, self.cells.len());
        let Some(column) = attribute.column.filter(|_| self.bounded().is_consistent()) else {
            return BTreeSet::new();
        };
        let totals = self.bounded().tightest_unknowns();
        // For each person, how many of their rows lie in each cell.
        let (people, mut shares) = (attribute.table().people(), BTreeMap::new());
        let sizes: Vec<_> = (0..width).map(|cell| self.cells.size(cell)).collect();
        let share = |(&cell, &rows): (&usize, &usize)| {
            let row = attribute.row_bounds(self.cells.first_row(cell));
            totals[cell]
                .minus(row.times((sizes[cell] - rows) as i128))
                .meet(row.times(rows as i128))
        };
        // Where each row is a person, a cell's rows all fare alike.
        let is_open = |cell: &usize| {
            people.unit().is_some() || share((cell, &1)).is_within(attribute.prior.reach())
        };
        for cell in (0..width).filter(is_open) {
            let others = self.cells.rows(cell).filter(|&row| !attribute.targeted.contains(row));
            for person in others.filter_map(|row| people.of_row(row)) {
                let own: &mut BTreeMap<usize, usize> = shares.entry(person).or_default();
                *own.entry(cell).or_default() += 1;
            }
        }
        let is_exposed = |person: usize, own: &BTreeMap<usize, usize>| {
            let rows: usize = own.values().sum();
            let held =
                |&row: &usize| attribute.table().live().contains(row) && column.code(row).is_some();
            let total = own.iter().map(share).fold(Bounds::exactly(0), Bounds::plus);
            let shared = !attribute.prior.is_total(attribute.game.terms.has_periods());
            let is_determined = || {
                own.iter().all(|(&cell, &rows)| sizes[cell] == rows)
                    && self
                        .unbounded
                        .value(&Vec::from_iter(
                            (0..width).map(|cell| own.contains_key(&cell).into()),
                        ))
                        .is_some()
            };
            let value = if shared { total.divided(rows as i128) } else { total };
            (shared || people.rows_of(person).filter(held).count() == rows)
                && (value.is_within(attribute.prior.reach()) || own.len() > 1 && is_determined())
        };
        shares.iter().filter(|(person, own)| is_exposed(**person, own)).map(|(at, _)| *at).collect()
    }

    fn bounded(&self) -> &ConstraintSystem {
        let (attribute, cells) = (self.attribute, &self.cells);
        let bounds =
            |cell| attribute.row_bounds(cells.first_row(cell)).times(cells.size(cell) as i128);
        self.bounded.get_or_init(|| self.unbounded.within((0..cells.len()).map(bounds).collect()))
    }
}
