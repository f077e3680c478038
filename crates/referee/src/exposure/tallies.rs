//! Counts and refusals under filters that touch the secret's column. The filters cut its values
//! into bands and the rows into classes; the unknowns are how many of a class lie in a band.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use spillcheck_inference::{Bounds, Program};
use spillcheck_protocol::{Condition, Function, Knowledge, Name, Predicate, Prior, Support};
use spillcheck_table::{Column, Partition, RowSet};

use super::field::{Field, Target};
use super::readings;
use super::shape::Shape;
use super::system::{self, Fact, Goal, Sift, Source};
use crate::answers::Asked;

/// The first and last code.
pub(super) type Band = (i128, i128);

/// A system with more coefficients than this is not built.
const MAX_ENTRIES: usize = 16_000_000;

pub(super) struct Tallies<'a> {
    pub facts: Vec<Fact<'a>>,
    field: &'a Field<'a>,
    classes: Partition,
    /// Each class's unknowns.
    members: Vec<Range<usize>>,
    /// Each unknown's band; `None` for missing cells.
    bands: Vec<Option<Band>>,
    truth: Vec<i128>,
    program: Option<Program>,
}

/// The number of unknown rows that match `shape` is within `bounds`.
struct Tally<'a> {
    shape: Shape,
    bounds: Bounds,
    source: Source<'a>,
}

impl<'a> Tallies<'a> {
    pub fn new(field: &'a Field<'a>, asked: &'a [Asked<'a>], sift: Sift) -> Option<Self> {
        let (column, table) = (field.column?, field.table());
        let unknown = if field.others_known { &field.targeted } else { table.live() };
        let mut tallies = gather(field, column, unknown, asked, sift, true);
        if tallies.is_empty() {
            return None;
        }
        // One who knows no rows learns how large a class is only from other replies.
        let knows_sizes = field.game.knowledge != Knowledge::Target || sift == Sift::Noisy;
        if !knows_sizes {
            tallies.extend(gather(field, column, unknown, asked, sift, false));
        }
        let present = unknown & &column.present();
        let mut sets = vec![unknown, &present, &field.targeted];
        sets.extend(field.targets.iter().map(|target| &target.rows));
        let (mut starts, mut seen) = (BTreeSet::from([i128::MIN]), HashSet::new());
        for leaf in tallies.iter().flat_map(|tally| tally.shape.leaves()) {
            match leaf {
                Shape::Rows(rows) if seen.insert(rows) => sets.push(rows),
                Shape::Private(name, condition) if name == column.name() => {
                    let ranges = condition.ranges().iter();
                    starts.extend(ranges.flat_map(|&(low, high)| [low, high.saturating_add(1)]));
                }
                _ => {}
            }
        }
        starts.remove(&i128::MAX);
        let ends = starts.iter().skip(1).map(|next| next - 1).chain([i128::MAX]);
        let any: Vec<Band> = starts.iter().copied().zip(ends).collect();
        let likely: Vec<_> = any.iter().filter_map(|&band| within(field.prior, band)).collect();
        let classes = Partition::of(table.height(), sets);
        let (mut members, mut bands) = (Vec::new(), Vec::new());
        for row in (0..classes.len()).map(|class| classes.first_row(class)) {
            let start = bands.len();
            match column.code(row) {
                None => bands.push(None),
                Some(_) if !field.is_total() && field.fits(row) => {
                    bands.extend(likely.iter().copied().map(Some))
                }
                Some(_) => bands.extend(any.iter().copied().map(Some)),
            }
            members.push(start..bands.len());
            if bands.len() * (classes.len() + tallies.len()) > MAX_ENTRIES {
                return None;
            }
        }
        let (facts, truth) = (Vec::new(), vec![0; bands.len()]);
        let mut all = Self { facts, field, classes, members, bands, truth, program: None };
        all.state(column, &tallies, knows_sizes);
        if sift == Sift::Certain {
            all.solve(column);
        }
        Some(all)
    }

    /// The bands that a target's code may still lie in; `None` if these facts cannot say.
    pub fn bands(&self, target: &Target) -> Option<Vec<Band>> {
        let (class, program) = (self.class_of(target)?, self.program.as_ref()?);
        let (own, size) = (self.members[class].clone(), self.classes.size(class) as i128);
        let actual = own.clone().find(|&at| self.truth[at] > 0)?;
        let total = |vector: &[i8]| -> i128 {
            vector.iter().zip(&self.truth).filter(|(by, _)| **by != 0).map(|(_, rows)| rows).sum()
        };
        let totals: Vec<_> = program.sums().iter().map(|(vector, _)| total(vector)).collect();
        // If the target could move there and break no fact, no linear program can rule it out.
        let could_move = |to: usize| {
            program.sums().iter().zip(&totals).all(|((vector, bounds), total)| {
                bounds.contains(total + size * i128::from(vector[to] - vector[actual]))
            })
        };
        let has_room = |bounds: Bounds| bounds.high.is_none_or(|high| high >= size);
        let is_possible = |&at: &usize| {
            has_room(program.unknowns()[at])
                && (!system::affords(program, own.len())
                    || could_move(at)
                    || has_room(program.below_most(&system::unit(self.bands.len(), at))))
        };
        Some(own.clone().filter(is_possible).filter_map(|at| self.bands[at]).collect())
    }

    /// A secret with two values is linear in the counts.
    pub fn goal(&self, target: &Target) -> Option<Goal> {
        let class = self.class_of(target)?;
        let own = self.members[class].clone();
        let &[Some((low, first)), Some((high, last))] = &self.bands[own.clone()] else {
            return None;
        };
        (low == first && high == last).then(|| Goal {
            vector: system::unit(self.bands.len(), own.start + 1),
            offset: low,
            times: high - low,
            divisor: self.classes.size(class) as i128,
        })
    }

    /// The people, targets aside, whose whole class is pinned to within the tolerance.
    pub fn others_exposed(&self) -> BTreeSet<usize> {
        let (field, width) = (self.field, self.bands.len());
        let Some(program) = self.program.as_ref().filter(|_| !field.is_total()) else {
            return BTreeSet::new();
        };
        let is_used = |&at: &usize| {
            program.unknowns()[at].high != Some(0)
                && (!system::affords(program, width)
                    || program.below_most(&system::unit(width, at)).high != Some(0))
        };
        let is_pinned = |&class: &usize| {
            let bands = self.members[class].clone().filter(is_used).filter_map(|at| self.bands[at]);
            let all = bands.map(|(low, high)| Bounds::between(low, high)).reduce(Bounds::hull);
            all.is_some_and(|all| all.is_within(field.prior.reach()))
        };
        let rows =
            (0..self.classes.len()).filter(is_pinned).flat_map(|class| self.classes.rows(class));
        let others = rows.filter(|&row| !field.targeted.contains(row));
        others.filter_map(|row| field.table().people().of_row(row)).collect()
    }

    /// A class whose rows all hold the target's secret.
    fn class_of(&self, target: &Target) -> Option<usize> {
        let holds = |&class: &usize| target.rows.contains(self.classes.first_row(class));
        (0..self.classes.len()).find(holds).filter(|_| target.rows.len() as i128 == target.divisor)
    }

    fn state(&mut self, column: &Column, tallies: &[Tally<'a>], knows_sizes: bool) {
        for (class, own) in self.members.iter().enumerate() {
            if !knows_sizes && !self.field.targeted.contains(self.classes.first_row(class)) {
                continue;
            }
            self.facts.push(Fact {
                vector: (0..self.bands.len()).map(|at| own.contains(&at).into()).collect(),
                bounds: Bounds::exactly(self.classes.size(class) as i128),
                source: Source::Briefing,
            });
        }
        for &Tally { ref shape, bounds, source } in tallies {
            // Conditions on other private columns may come out either way.
            let (surely, maybe) =
                (self.matching(column, shape, false), self.matching(column, shape, true));
            if surely == maybe {
                self.facts.push(Fact { vector: surely, bounds, source });
            } else {
                let source = Source::Inference;
                self.facts.push(Fact {
                    vector: surely,
                    bounds: Bounds { low: None, ..bounds },
                    source,
                });
                self.facts.push(Fact {
                    vector: maybe,
                    bounds: Bounds { high: None, ..bounds },
                    source,
                });
            }
        }
    }

    fn matching(&self, column: &Column, shape: &Shape, otherwise: bool) -> Vec<i8> {
        let mut vector = Vec::with_capacity(self.bands.len());
        for (class, own) in self.members.iter().enumerate() {
            let row = self.classes.first_row(class);
            vector.extend(self.bands[own.clone()].iter().map(|band| {
                let private = |name: &Name, condition: &Condition| match name == column.name() {
                    true => condition.matches(band.map(|(low, _)| low)),
                    false => otherwise,
                };
                i8::from(shape.holds(row, &private))
            }));
        }
        vector
    }

    fn solve(&mut self, column: &Column) {
        for (class, own) in self.members.iter().enumerate() {
            let bands = &self.bands[own.clone()];
            for code in self.classes.rows(class).map(|row| column.code(row)) {
                let below = bands.partition_point(|band| band.map(|(_, high)| high) < code);
                self.truth[own.start + below] += 1;
            }
        }
        let (span, unknowns) =
            (system::span(&self.facts), vec![Bounds::at_least(0); self.bands.len()]);
        self.program = system::program(&self.facts, &span, unknowns, |at| self.truth[at]);
    }
}

/// The tallies whose filters touch the column, or those whose filters do not.
fn gather<'a>(
    field: &Field,
    column: &Column,
    unknown: &RowSet,
    asked: &'a [Asked<'a>],
    sift: Sift,
    touching: bool,
) -> Vec<Tally<'a>> {
    let (table, terms) = (field.table(), field.game.terms);
    let mut tallies = Vec::new();
    for request in asked {
        let aggregate = request.question().aggregate();
        for part in &request.parts {
            if part.filter.all_tests(&|test| test.column != *column.name()) == touching {
                continue;
            }
            let bounds = readings::count(terms, request, part);
            let predicate = sift.keeps(part, bounds).then(|| Predicate::bind(&part.filter, table));
            let Some(Ok(predicate)) = predicate else { continue };
            let mut shape = Shape::of(predicate, unknown, table, terms);
            if let Some(counted) = aggregate.column().and_then(|name| table.column(name)) {
                shape = Shape::All(vec![shape, Shape::Rows(unknown & &counted.present())]);
            }
            let known = part.contributors.len() - part.contributors.common(unknown);
            let source = match aggregate.function() {
                Function::Count => Source::Answer(request, part),
                _ => Source::Inference,
            };
            tallies.push(Tally {
                shape,
                bounds: bounds.minus(Bounds::exactly(known as i128)),
                source,
            });
        }
    }
    tallies
}

/// The first and last code of the prior in a band.
fn within(prior: &Prior, (low, high): Band) -> Option<Band> {
    let (first, last) = match &prior.support {
        Support::Range(first, last) => (low.max(*first), high.min(*last)),
        Support::Listed(codes) => (
            *codes.get(codes.partition_point(|&code| code < low))?,
            *codes[..codes.partition_point(|&code| code <= high)].last()?,
        ),
    };
    (first <= last).then_some((first, last))
}
