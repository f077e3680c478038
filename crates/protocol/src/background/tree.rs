//! Grows a decision tree on the public columns, whose leaves are the strata of one private column.
//!
//! A split is kept only if it shortens the description of the column by more than it costs (the
//! minimum description length rule), so a column that nothing predicts has one stratum.

use std::collections::HashSet;

use spillcheck_table::{Column, Table};

use super::stratum::{Split, Steadiness};
use super::{Histogram, Stratum};
use crate::Filter;

/// No stratum has fewer people.
pub const MIN_STRATUM: usize = 15;
/// Nor less than one over this of the rows.
const MAX_STRATA: usize = 256;
/// The private column is cut into about this many classes to judge a split.
const CLASSES: usize = 10;
/// A public column is cut in at most this many places.
const CUTS: usize = 64;

/// The first splits may each peel off a group whose entropy is under this share of everyone's. The
/// best splits overall would scatter it, and an attacker has most use for just such people.
const PEELED_ENTROPY: f64 = 0.6;
pub(super) const PEELS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    /// The position of a stratum.
    Leaf(usize),
    /// The rows that pass, then the others.
    Branch(Split, Box<[Node; 2]>),
}

/// A public column, with each row's value as a small number.
pub(super) struct Feature<'a> {
    column: &'a Column,
    /// The last code of each level. A missing cell has the level after them all.
    ends: Vec<i128>,
    levels: Vec<u8>,
    /// Whether levels have an order that a split should keep to.
    is_ordered: bool,
}

impl<'a> Feature<'a> {
    pub fn new(column: &'a Column, rows: &[usize]) -> Self {
        let ends = level_ends(rows.iter().filter_map(|&row| column.code(row)).collect(), CUTS);
        let level = |row: &usize| match column.code(*row) {
            Some(code) => ends.partition_point(|&end| end < code) as u8,
            None => ends.len() as u8,
        };
        let is_ordered = column.kind().scale().is_some() || column.domain().len() > CUTS;
        Self { column, levels: rows.iter().map(level).collect(), ends, is_ordered }
    }
}

/// The last code of each of about `parts` equal parts. A common value is a part of its own.
pub(super) fn level_ends(mut codes: Vec<i128>, parts: usize) -> Vec<i128> {
    codes.sort_unstable();
    let runs: Vec<_> = codes.chunk_by(|a, b| a == b).collect();
    let size = if runs.len() <= parts { 1 } else { codes.len().div_ceil(parts) };
    let (mut ends, mut held) = (Vec::new(), 0);
    for (at, run) in runs.iter().enumerate() {
        held += run.len();
        if held >= size || runs.get(at + 1).is_none_or(|next| next.len() >= size) {
            ends.push(run[0]);
            held = 0;
        }
    }
    ends
}

type Cut<'a> = (&'a Feature<'a>, (usize, usize), Option<bool>);

pub(super) struct Grower<'a> {
    table: &'a Table,
    column: &'a Column,
    rows: &'a [usize],
    features: &'a [Feature<'a>],
    /// Each row's class in the private column.
    classes: Vec<u8>,
    class_count: usize,
    /// How many rows a person has, on average.
    rows_each: usize,
    pub strata: Vec<Stratum>,
}

impl<'a> Grower<'a> {
    pub fn new(
        table: &'a Table,
        column: &'a Column,
        rows: &'a [usize],
        features: &'a [Feature<'a>],
    ) -> Self {
        let parts = if column.kind().scale().is_some() { CLASSES } else { CUTS };
        let ends = level_ends(rows.iter().filter_map(|&row| column.code(row)).collect(), parts);
        let class = |&row: &usize| {
            column.code(row).map_or(ends.len(), |code| ends.partition_point(|&end| end < code))
        };
        let classes = rows.iter().map(|row| class(row) as u8).collect();
        let rows_each = rows.len().div_ceil(people(table, rows.iter().copied()).max(1));
        Self {
            table,
            column,
            rows,
            features,
            classes,
            class_count: ends.len() + 1,
            rows_each,
            strata: Vec::new(),
        }
    }

    /// `members` are positions among the rows.
    pub fn grow(&mut self, members: Vec<usize>, filter: Filter, peels: usize) -> Node {
        if let Some((feature, levels, peeled)) = self.best_split(&members, peels > 0) {
            let passes =
                |at: &usize| (levels.0..=levels.1).contains(&usize::from(feature.levels[*at]));
            let (inside, outside): (Vec<_>, Vec<_>) = members.iter().partition(|at| passes(at));
            let is_large = |side: &[usize]| {
                people(self.table, side.iter().map(|&at| self.rows[at])) >= MIN_STRATUM
            };
            if is_large(&inside) && is_large(&outside) {
                let last = feature.ends[levels.1];
                let codes = (if feature.is_ordered { i128::MIN } else { last }, last);
                let split = Split { column: feature.column.name().clone(), codes };
                let sides = [(inside, true), (outside, false)].map(|(side, passing)| {
                    let peels = if peeled == Some(!passing) { peels - 1 } else { 0 };
                    self.grow(side, split.narrow(&filter, feature.column, passing), peels)
                });
                return Node::Branch(split, Box::new(sides));
            }
        }
        self.strata.push(self.stratum(&members, filter));
        Node::Leaf(self.strata.len() - 1)
    }

    /// The feature, the first and last of its levels that pass, and which side is peeled off.
    fn best_split(&self, members: &[usize], may_peel: bool) -> Option<Cut<'a>> {
        let least = (MIN_STRATUM * self.rows_each).max(self.rows.len() / MAX_STRATA);
        let width = self.class_count;
        let mut all = vec![0; width];
        members.iter().for_each(|&at| all[usize::from(self.classes[at])] += 1);
        let (whole, mut best, mut tried) = (description_length(&all), (0.0, None), 0);
        let mut peels = Vec::new();
        for feature in self.features.iter().filter(|_| members.len() >= 2 * least) {
            let mut counts = vec![0; (feature.ends.len() + 1) * width];
            for &at in members {
                counts[usize::from(feature.levels[at]) * width + usize::from(self.classes[at])] +=
                    1;
            }
            let mut inside = vec![0; width];
            for (level, own) in counts.chunks(width).take(feature.ends.len()).enumerate() {
                let carried = usize::from(feature.is_ordered);
                inside.iter_mut().zip(own).for_each(|(sum, own)| *sum = *sum * carried + own);
                let size: usize = inside.iter().sum();
                if size.min(members.len() - size) >= least && own.iter().any(|&count| count > 0) {
                    let outside: Vec<_> = all.iter().zip(&inside).map(|(a, b)| a - b).collect();
                    let gain = whole - description_length(&inside) - description_length(&outside);
                    tried += 1;
                    let levels = (level * (1 - carried), level);
                    if gain > best.0 {
                        best = (gain, Some((feature, levels, None)));
                    }
                    for (side, passing) in
                        [(&inside, true), (&outside, false)].into_iter().filter(|_| may_peel)
                    {
                        let size = side.iter().sum::<usize>() as f64;
                        peels.push((
                            gain,
                            description_length(side),
                            size,
                            (feature, levels, Some(passing)),
                        ));
                    }
                }
            }
        }
        // One person's rows are not independent evidence.
        let classes = all.iter().filter(|&&count| count > 0).count() as f64;
        let cost = (classes - 1.0) * 0.75 + libm::log(f64::from(tried.max(1))) + 2.0;
        let cost = cost * self.rows_each as f64;
        peels.retain(|&(gain, length, size, _)| {
            gain > cost && length / size < PEELED_ENTROPY * whole / members.len() as f64
        });
        let entropy = |&(_, length, size, _): &(f64, f64, f64, Cut)| (length + cost / 4.0) / size;
        let peel = peels.into_iter().min_by(|a, b| entropy(a).total_cmp(&entropy(b)));
        peel.map(|peel| peel.3).or(best.1.filter(|_| best.0 > cost))
    }

    fn stratum(&self, members: &[usize], filter: Filter) -> Stratum {
        let people = self.table.people();
        let cell =
            |&at: &usize| Some((people.of_row(self.rows[at]), self.column.code(self.rows[at])?));
        let mut cells: Vec<_> = members.iter().filter_map(cell).collect();
        cells.sort_by_key(|(person, _)| *person);
        let mut codes: Vec<_> = cells.iter().map(|(_, code)| *code).collect();
        codes.sort_unstable();
        let values = Histogram::coarse(&codes, self.rows_each);

        let pairs = cells.windows(2).filter(|pair| pair[0].0.is_some() && pair[0].0 == pair[1].0);
        let changes: Vec<_> = pairs.map(|pair| (pair[1].1 - pair[0].1) as f64).collect();
        let mut steadiness = Steadiness::default();
        if changes.len() >= MIN_STRATUM {
            let mean = |of: &dyn Fn(f64) -> f64| {
                changes.iter().map(|&it| of(it)).sum::<f64>() / changes.len() as f64
            };
            let own = mean(&|change| change * change / 2.0) / values.moments().1.max(1e-9);
            steadiness.correlation = 1.0 - rough(own).clamp(1e-6, 1.0);
            steadiness.unchanged = (mean(&|change| f64::from(change == 0.0)) * 20.0).floor() / 20.0;
        }
        let share = rough(members.len() as f64 / self.rows.len() as f64);
        let missing =
            (20.0 - 20.0 * codes.len() as f64 / members.len().max(1) as f64).ceil() / 20.0;
        Stratum { filter, share, missing, values, steadiness }
    }
}

/// To two significant digits.
pub(super) fn rough(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}

pub(super) fn people(table: &Table, rows: impl ExactSizeIterator<Item = usize>) -> usize {
    match table.people().unit() {
        None => rows.len(),
        Some(_) => rows.filter_map(|row| table.people().of_row(row)).collect::<HashSet<_>>().len(),
    }
}

/// In nats, of rows that fall into classes with these counts.
fn description_length(counts: &[usize]) -> f64 {
    let term = |count: usize| if count == 0 { 0.0 } else { count as f64 * libm::log(count as f64) };
    term(counts.iter().sum()) - counts.iter().map(|&count| term(count)).sum::<f64>()
}
