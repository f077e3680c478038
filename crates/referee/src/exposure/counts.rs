//! Counts and refusals under filters that touch the secret's column. The filters cut its values
//! into bands and the rows into classes; the unknowns are how many of a class lie in a band.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::rc::Rc;

use spillcheck_inference::{Bounds, ConstraintSystem};
use spillcheck_protocol::{Condition, Filter, Knowledge, Name, Predicate, Prior, Support};
use spillcheck_table::{Column, Partition, RowSet};

use super::attribute::{SecretAttribute, Target};
use super::facts::{Evidence, Fact, Goal, Source, system_of};
use super::readings;
use super::shape::Shape;
use crate::resolved::ResolvedQuery;

/// The first and last code.
pub(super) type Band = (i128, i128);

/// A system with more coefficients than this is not built.
const MAX_ENTRIES: usize = 16_000_000;

pub(super) struct Counts<'a> {
    pub facts: Vec<Fact<'a>>,
    attribute: &'a SecretAttribute<'a>,
    classes: Partition,
    /// Each class's unknowns.
    members: Vec<Range<usize>>,
    /// Each unknown's band; `None` for missing cells.
    bands: Vec<Option<Band>>,
    system: OnceCell<ConstraintSystem>,
}

/// Too many unknowns to reason about.
pub(super) struct TooLarge;

/// The number of unknown rows that match all of `shapes` is within `bounds`.
struct CountedSet<'a> {
    shapes: Vec<Rc<Shape>>,
    bounds: Bounds,
    source: Source<'a>,
}

impl<'a> Counts<'a> {
    /// `None` if no reply bounds such a count.
    pub fn new(
        attribute: &'a SecretAttribute<'a>,
        queries: &'a [ResolvedQuery<'a>],
        evidence: Evidence,
    ) -> Result<Option<Self>, TooLarge> {
        let (Some(column), table) = (attribute.column, attribute.table()) else { return Ok(None) };
        let unknown = if attribute.others_known { &attribute.targeted } else { table.live() };
        let mut counts = gather(attribute, column, unknown, queries, evidence, true);
        if counts.is_empty() {
            return Ok(None);
        }
        // One who knows no rows learns how large a class is only from other replies.
        let knows_sizes =
            attribute.game.knowledge != Knowledge::Target || evidence == Evidence::Noisy;
        if !knows_sizes {
            counts.extend(gather(attribute, column, unknown, queries, evidence, false));
        }
        let present = unknown & &column.present();
        let mut sets = vec![unknown, &present, &attribute.targeted];
        sets.extend(attribute.targets.iter().map(|target| &target.rows));
        let (mut starts, mut seen) = (BTreeSet::from([i128::MIN]), HashSet::new());
        let mut shared = HashSet::new();
        let shapes = counts.iter().flat_map(|count| &count.shapes);
        for leaf in shapes.filter(|it| shared.insert(Rc::as_ptr(it))).flat_map(|it| it.leaves()) {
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
        let likely: Vec<_> = any.iter().filter_map(|&band| within(attribute.prior, band)).collect();
        let [any, likely] = [any, likely].map(|it| Vec::from_iter(it.into_iter().map(Some)));
        let bands_of = |row: usize| match column.code(row) {
            None => &[None][..],
            Some(_) if !attribute.is_total() && attribute.fits(row) => &likely,
            Some(_) => &any,
        };
        let mut classes = Partition::new(table.height());
        for (nth, set) in sets.into_iter().enumerate() {
            classes = classes.refined(set).0;
            // From the third set on, a class's rows have the same bands, so their number only grows.
            let width: usize =
                (0..classes.len()).map(|class| bands_of(classes.first_row(class)).len()).sum();
            if nth >= 2 && width * (classes.len() + counts.len()) > MAX_ENTRIES {
                return Err(TooLarge);
            }
        }
        let (mut members, mut bands) = (Vec::new(), Vec::new());
        for class in 0..classes.len() {
            let start = bands.len();
            bands.extend(bands_of(classes.first_row(class)));
            members.push(start..bands.len());
        }
        let mut all =
            Self { facts: Vec::new(), attribute, classes, members, bands, system: OnceCell::new() };
        all.state(column, &counts, knows_sizes);
        Ok(Some(all))
    }

    /// The bands that a target's code may still lie in; `None` if these facts cannot say.
    pub fn bands(&self, target: &Target) -> Option<Vec<Band>> {
        self.bands_assuming(target, true)
    }

    /// Whether the linear programs that were left out might have pinned a target down.
    pub fn is_cut_short(&self, target: &Target) -> bool {
        let is_narrow = |bands: Vec<Band>| {
            let ends = bands.first().zip(bands.last());
            ends.is_none_or(|(first, last)| {
                last.1.saturating_sub(first.0) <= self.attribute.prior.reach()
            })
        };
        let pins = |unsolved| self.bands_assuming(target, unsolved).is_some_and(is_narrow);
        self.class_of(target).is_some_and(|class| !self.system().affords(self.members[class].len()))
            && pins(false)
            && !pins(true)
    }

    /// A band whose linear program is too large is taken to be possible if `unsolved` is true.
    fn bands_assuming(&self, target: &Target, unsolved: bool) -> Option<Vec<Band>> {
        let (class, system) =
            (self.class_of(target)?, Some(self.system()).filter(|it| it.is_consistent())?);
        let (truth, sums) = (self.truth()?, system.sums());
        let (own, size) = (self.members[class].clone(), self.classes.size(class) as i128);
        let actual = own.clone().find(|&at| truth[at] > 0)?;
        let total = |terms: &[(u32, i8)]| terms.iter().map(|&(at, _)| truth[at as usize]).sum();
        let totals: Vec<i128> = sums.iter().map(|(terms, _)| total(terms)).collect();
        // If the target could move there and break no fact, no linear program can rule it out.
        let could_move = |to: usize| {
            sums.iter().zip(&totals).all(|((terms, bounds), total)| {
                let holds = |at: usize| i128::from(terms.binary_search(&(at as u32, 1)).is_ok());
                bounds.contains(total + size * (holds(to) - holds(actual)))
            })
        };
        let has_room = |bounds: Bounds| bounds.high.is_none_or(|high| high >= size);
        let is_possible = |&at: &usize| {
            has_room(system.unknowns()[at])
                && match system.affords(own.len()) {
                    true => could_move(at) || has_room(system.maximum(&system.unit(at))),
                    false => unsolved || could_move(at),
                }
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
            vector: (0..self.bands.len()).map(|at| (at == own.start + 1).into()).collect(),
            offset: low,
            times: high - low,
            divisor: self.classes.size(class) as i128,
        })
    }

    /// The people, targets aside, whose whole class is pinned to within the tolerance.
    pub fn others_exposed(&self) -> BTreeSet<usize> {
        let (attribute, width) = (self.attribute, self.bands.len());
        let Some(system) =
            Some(self.system()).filter(|it| !attribute.is_total() && it.is_consistent())
        else {
            return BTreeSet::new();
        };
        let is_used = |&at: &usize| {
            system.unknowns()[at].high != Some(0)
                && (!system.affords(width) || system.maximum(&system.unit(at)).high != Some(0))
        };
        let is_pinned = |&class: &usize| {
            let bands = self.members[class].clone().filter(is_used).filter_map(|at| self.bands[at]);
            let all = bands.map(|(low, high)| Bounds::between(low, high)).reduce(Bounds::hull);
            all.is_some_and(|all| all.is_within(attribute.prior.reach()))
        };
        let rows =
            (0..self.classes.len()).filter(is_pinned).flat_map(|class| self.classes.rows(class));
        let others = rows.filter(|&row| !attribute.targeted.contains(row));
        others.filter_map(|row| attribute.table().people().of_row(row)).collect()
    }

    /// A class whose rows all hold the target's secret.
    fn class_of(&self, target: &Target) -> Option<usize> {
        let holds = |&class: &usize| target.rows.contains(self.classes.first_row(class));
        (0..self.classes.len()).find(holds).filter(|_| target.rows.len() as i128 == target.divisor)
    }

    fn state(&mut self, column: &Column, counts: &[CountedSet<'a>], knows_sizes: bool) {
        for (class, own) in self.members.iter().enumerate() {
            if !knows_sizes && !self.attribute.targeted.contains(self.classes.first_row(class)) {
                continue;
            }
            self.facts.push(Fact {
                vector: (0..self.bands.len()).map(|at| own.contains(&at).into()).collect(),
                bounds: Bounds::exactly(self.classes.size(class) as i128),
                source: Source::Briefing,
            });
        }
        for &CountedSet { ref shapes, bounds, source } in counts {
            // Conditions on other private columns may come out either way.
            let is_other =
                |leaf: &Shape| matches!(leaf, Shape::Private(name, _) if name != column.name());
            let surely = self.matching(column, shapes, false);
            let maybe = match shapes.iter().flat_map(|it| it.leaves()).any(is_other) {
                true => self.matching(column, shapes, true),
                false => surely.clone(),
            };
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

    fn matching(&self, column: &Column, shapes: &[Rc<Shape>], otherwise: bool) -> Vec<i8> {
        let mut vector = vec![0; self.bands.len()];
        for (class, own) in self.members.iter().enumerate() {
            let row = self.classes.first_row(class);
            // Most classes are left out whatever their private cells hold.
            if !shapes.iter().all(|shape| shape.holds(row, &|_, _| true)) {
                continue;
            }
            for (entry, band) in vector[own.clone()].iter_mut().zip(&self.bands[own.clone()]) {
                let private = |name: &Name, condition: &Condition| match name == column.name() {
                    true => condition.matches(band.map(|(low, _)| low)),
                    false => otherwise,
                };
                *entry = shapes.iter().all(|shape| shape.holds(row, &private)).into();
            }
        }
        vector
    }

    pub fn system(&self) -> &ConstraintSystem {
        self.system
            .get_or_init(|| system_of(&self.facts, vec![Bounds::at_least(0); self.bands.len()]))
    }

    /// The true value of each unknown.
    fn truth(&self) -> Option<Vec<i128>> {
        let (column, mut truth) = (self.attribute.column?, vec![0; self.bands.len()]);
        for (class, own) in self.members.iter().enumerate() {
            let bands = &self.bands[own.clone()];
            for code in self.classes.rows(class).map(|row| column.code(row)) {
                truth[own.start
                    + bands.partition_point(|band| band.map(|(_, high)| high) < code)] += 1;
            }
        }
        Some(truth)
    }
}

/// The counts whose filters touch the column, or those whose filters do not.
fn gather<'a>(
    attribute: &SecretAttribute,
    column: &Column,
    unknown: &RowSet,
    queries: &'a [ResolvedQuery<'a>],
    evidence: Evidence,
    touching: bool,
) -> Vec<CountedSet<'a>> {
    let (table, spec) = (attribute.table(), attribute.game.terms);
    let mut counts = Vec::new();
    for request in queries {
        let (aggregate, filter) = (request.question().aggregate(), &request.exchange.query.filter);
        let touches = |filter: &Filter| !filter.all_tests(&|test| test.column != *column.name());
        let shape_of = |filter: &Filter| {
            Some(Rc::new(Shape::of(Predicate::bind(filter, table).ok()?, unknown, table, spec)))
        };
        let (is_touched, whole) = (touches(filter), LazyCell::new(|| shape_of(filter)));
        let counted = aggregate.column().and_then(|name| table.column(name));
        let counted =
            LazyCell::new(|| counted.map(|it| Rc::new(Shape::Rows(unknown & &it.present()))));
        for part in request.parts.iter().filter(|it| (is_touched || touches(&it.own)) == touching) {
            let bounds = readings::count(spec, request, part);
            if !evidence.keeps(part, bounds) {
                continue;
            }
            // The groups of a histogram of the column have the same public rows.
            let shapes = match part.own.tests() {
                [_, ..] if part.own.all_tests(&|test| test.column == *column.name()) => {
                    vec![whole.clone(), shape_of(&part.own)]
                }
                _ => vec![shape_of(&part.filter())],
            };
            let Some(mut shapes) = shapes.into_iter().collect::<Option<Vec<_>>>() else { continue };
            shapes.extend(counted.clone());
            let known = part.contributors.len() - part.contributors.common(unknown);
            let source = if aggregate.is_count() {
                Source::Answer(request, part)
            } else {
                Source::Inference
            };
            counts.push(CountedSet {
                shapes,
                bounds: bounds.minus(Bounds::exactly(known as i128)),
                source,
            });
        }
    }
    counts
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
