//! Chooses the subsets to ask about.
//!
//! The population is a few blocks: the targets, and companions that bring a subset up to the size
//! that the policy wants. Subsets are unions of blocks, picked by the rows of a Hadamard matrix,
//! which spreads noise evenly. Where unions are not allowed, they are conjunctions instead.

use spillcheck_inference::{Rng, Span};
use spillcheck_protocol::{Filter, Operator, OverlapRule};
use spillcheck_table::{Column, RowSet, Value};

use crate::plan::{FilterPlanner, Group, compare};

pub(super) struct SubsetDesign<'a> {
    planner: &'a FilterPlanner<'a>,
    /// The targets' blocks, then the companions. Empty once unions are given up.
    blocks: Vec<Group>,
    targets: usize,
    /// For each block, its column of the matrix and whether that is negated.
    labels: Vec<(usize, bool)>,
    /// The rows of the matrix that are still to be used.
    turns: Vec<usize>,
    /// Under exact answers: the choices of blocks whose totals are known, and the last offered.
    span: Option<Span>,
    offered: Vec<i8>,
    conjunctions: Vec<Group>,
    /// Whether to offer subsets that the synthetic rows make look too small or too large.
    offers_doubtful: bool,
}

/// From this many blocks, a list of ids is much cheaper than a union of filters.
const MANY_BLOCKS: usize = 16;
const MAX_LISTED: usize = 4096;

impl<'a> SubsetDesign<'a> {
    /// A design for `requests` subsets of at least `size` people.
    pub fn new(
        planner: &'a FilterPlanner<'a>,
        size: usize,
        requests: usize,
        rng: &mut Rng,
    ) -> Self {
        let policy = &planner.spec().policy;
        // Under `cells`, the nearest that answers can come to a target is a group around it.
        let cells = policy.overlap.filter(|overlap| overlap.rule == OverlapRule::Cells);
        let mut blocks = Vec::<Group>::new();
        for rows in &planner.targets {
            if !blocks.iter().any(|block| rows.is_subset(&block.rows)) {
                let padded = cells.and_then(|rule| planner.padded(rows, rule.min_difference, rng));
                blocks.extend(padded.or_else(|| planner.pinpoint(rows)));
            }
        }
        let targets = blocks.len();
        if targets < 3 * size + 8 {
            let taken =
                blocks.iter().fold(planner.table.live().emptied(), |all, block| &all | &block.rows);
            // Noise that sticks to a set of rows is only averaged out by different sets.
            let for_variety = (requests.max(1).ilog2() as usize + 1).min(requests / 4).max(2);
            let wanted =
                if policy.is_exact() && policy.overlap.is_none() { 2 } else { for_variety };
            blocks.extend(companions(planner, &taken, planner.scaled(size), wanted, rng));
        }
        Self {
            planner,
            blocks,
            targets,
            labels: Vec::new(),
            turns: Vec::new(),
            span: policy.is_exact().then(Span::default),
            offered: Vec::new(),
            conjunctions: Vec::new(),
            offers_doubtful: false,
        }
    }

    /// The next subset, unless this turn's is of no use.
    pub fn next(&mut self, rng: &mut Rng) -> Option<Group> {
        let group = if self.blocks.is_empty() { self.conjunction(rng) } else { self.union(rng) };
        group.filter(|group| !group.rows.is_empty() && self.admits(&group.rows))
    }

    /// Notes that the last subset's total is known.
    pub fn answered(&mut self) {
        if let Some(span) = self.span.as_mut().filter(|_| !self.blocks.is_empty()) {
            span.insert(&self.offered);
        }
    }

    /// Whether exact totals determine every target's block.
    pub fn is_solved(&self) -> bool {
        self.span.as_ref().is_some_and(|span| {
            span.rank() >= self.targets.max(1)
                && span.determined().filter(|&at| at < self.targets).count() == self.targets
        })
    }

    /// Turns to subsets of doubtful size, then to conjunctions. False if nothing is left to try.
    pub fn widen(&mut self) -> bool {
        if !self.planner.knows_rows() && !self.offers_doubtful {
            self.offers_doubtful = true;
            return true;
        }
        self.offers_doubtful = false;
        !std::mem::take(&mut self.blocks).is_empty()
    }

    fn admits(&self, rows: &RowSet) -> bool {
        self.offers_doubtful || self.planner.is_answerable(rows)
    }

    fn union(&mut self, rng: &mut Rng) -> Option<Group> {
        if self.turns.is_empty() {
            let order = (self.blocks.len() + 1).next_power_of_two();
            let mut columns: Vec<_> = (1..order).collect();
            let columns = rng.sample(&mut columns, self.blocks.len());
            self.labels = columns.iter().map(|&column| (column, rng.coin())).collect();
            self.turns = (0..order).collect();
            rng.shuffle(&mut self.turns);
        }
        let turn = self.turns.pop()?;
        let is_in = |&(column, negated): &(usize, bool)| {
            (turn & column).count_ones() % 2 == u32::from(negated)
        };
        self.offered = self.labels.iter().map(|label| is_in(label).into()).collect();
        if self.span.as_ref().is_some_and(|span| span.contains(&self.offered)) {
            return None;
        }
        let chosen =
            || self.blocks.iter().zip(&self.offered).filter(|it| *it.1 == 1).map(|it| it.0);
        let mut rows = self.planner.table.live().emptied();
        chosen().for_each(|block| rows |= &block.rows);
        if rows.is_empty() || !self.admits(&rows) {
            return None;
        }
        self.listed(&rows).or_else(|| {
            let filter = Filter::any_of(chosen().map(|block| block.filter.clone()).collect());
            self.planner.allowed(Group { filter, rows })
        })
    }

    /// `rows` as a list of values of the most identifying column, if that names them and nobody else.
    fn listed(&self, rows: &RowSet) -> Option<Group> {
        let worthwhile = self.blocks.len() >= MANY_BLOCKS
            && self.planner.knows_rows()
            && rows.len() <= MAX_LISTED
            && self.planner.spec().policy.allows_operator(Operator::In);
        let column = self.planner.filter_columns().next().filter(|_| worthwhile)?;
        let value = |row| Some(column.kind().value(column.code(row)?));
        let values = Value::List(rows.iter().map(value).collect::<Option<_>>()?);
        let group = self.planner.group(Filter::test(column.name(), Operator::In, values))?;
        (group.rows == *rows).then_some(group)
    }

    /// Conjunctions come in pairs that cut one column on either side of a target's value.
    fn conjunction(&mut self, rng: &mut Rng) -> Option<Group> {
        if self.conjunctions.is_empty() {
            let planner = self.planner;
            self.span = None;
            let rows = rng.pick(&planner.targets)?;
            let column = *rng.pick(&planner.filter_columns().collect::<Vec<_>>())?;
            let own = column.code(rows.first()?)?;
            let base = planner.base(column, rows)?;
            let cut = |operator: Option<Operator>| {
                let test = operator.map(|operator| compare(column, operator, own));
                let group = planner.subgroup(&base, test.unwrap_or_default())?;
                self.admits(&group.rows).then_some(group)
            };
            let pairs = [
                (None, Operator::Ne),
                (Some(Operator::Le), Operator::Lt),
                (Some(Operator::Ge), Operator::Gt),
            ];
            let &(wide, narrow) = rng.pick(&pairs)?;
            self.conjunctions = vec![cut(Some(narrow))?, cut(wide)?];
        }
        self.conjunctions.pop()
    }
}

/// About `wanted` groups of `size` people outside `taken`, no two of which overlap.
fn companions(
    planner: &FilterPlanner,
    taken: &RowSet,
    size: usize,
    wanted: usize,
    rng: &mut Rng,
) -> Vec<Group> {
    let people = planner.table.people();
    for column in planner.filter_columns() {
        let (mut found, mut count) = (Vec::new(), 0);
        for group in slices(planner, column, size, 2 * wanted + 2, rng) {
            if group.rows.common(taken) == 0 && !group.rows.is_empty() {
                count += people.count(&group.rows, size);
                found.push(group);
            }
            if found.len() >= wanted && count >= 2 * size {
                return found;
            }
        }
    }
    // No column cuts finely enough, so name people one by one.
    let mut taken = taken.clone();
    let drawn = (0..4 * wanted).filter_map(|_| {
        let group = planner.padded(&taken.emptied(), size.div_ceil(2), rng)?;
        (group.rows.common(&taken) == 0).then(|| taken |= &group.rows).map(|()| group)
    });
    drawn.take(wanted.max(3)).collect()
}

/// Cuts a column's values into `parts` runs, and keeps of each as little as holds `size` people.
fn slices<'a>(
    planner: &'a FilterPlanner,
    column: &'a Column,
    size: usize,
    parts: usize,
    rng: &mut Rng,
) -> impl Iterator<Item = Group> + use<'a> {
    let cuts = planner.cuts(column);
    let length = cuts.len();
    let parts = parts.min(length);
    let mut order: Vec<_> = (0..parts).collect();
    rng.shuffle(&mut order);
    order.into_iter().filter_map(move |part| {
        let (start, end) = (part * length / parts, (part + 1) * length / parts);
        let test = |operator, at: usize| {
            cuts.get(at).map(|&code| compare(column, operator, code)).unwrap_or_default()
        };
        let mut width =
            if planner.knows_rows() { size * length / planner.table.height() } else { length };
        loop {
            let stop = end.min(start + width.max(1));
            let filter = test(Operator::Ge, start).and(test(Operator::Lt, stop));
            let rows = filter.rows(&planner.table).ok()?;
            if stop == end || planner.table.people().count(&rows, size) == size {
                return Some(Group { filter, rows });
            }
            width = 2 * width.max(1);
        }
    })
}
