//! Pairs of sets that differ by the target, built from its public values, with their expected sizes.

use spillcheck_protocol::{Filter, Operator};

use super::{FilterPlanner, Goal, Group};

/// Two allowed filters that are meant to differ by the target alone.
pub(crate) struct DifferencePair {
    pub with: Filter,
    pub without: Filter,
    /// How many rows `without` is expected to match.
    pub size: f64,
    /// How many other people are expected to be in the difference too.
    pub lookalikes: f64,
}

impl From<[Group; 2]> for DifferencePair {
    /// The sets with and without the target, which are known to differ by nobody else.
    fn from([with, without]: [Group; 2]) -> Self {
        let size = without.rows.len() as f64;
        Self { with: with.filter, without: without.filter, size, lookalikes: 0.0 }
    }
}

/// Every combination of this many of the target's values is tried.
const MAX_COLUMNS: usize = 6;
/// The pseudo-count of a group that has no sample rows.
const UNSEEN: f64 = 0.3;
/// How many pairs with hardly any lookalikes to vary, and in how many ways for each column.
const VARIED: usize = 6;
const VARIANTS: usize = 4;

/// Without the real rows, sizes come from the auxiliary or synthetic ones, scaled to `population`
/// where that is known.
pub(crate) fn difference_pairs(
    planner: &FilterPlanner,
    goal: Goal,
    population: Option<f64>,
) -> Vec<DifferencePair> {
    let Some(row) = goal.rows.first() else { return Vec::new() };
    let auxiliary = planner.briefing.auxiliary.as_ref().filter(|_| !planner.knows_rows());
    let sample = auxiliary.unwrap_or(&planner.table);
    let group_of = |filter: Filter| {
        let filter = planner.group(filter)?.filter;
        Some(Group { rows: filter.rows(sample).ok()?, filter })
    };
    let tests: Vec<_> =
        planner.filter_columns().map(|column| planner.matching(column, row)).collect();
    let whole = tests.iter().cloned().fold(Filter::default(), Filter::and);
    // A target is chosen for being unique, so its duplicates are in no game.
    let absent = match planner.knows_rows() {
        true => goal.rows.clone(),
        false => whole.rows(sample).unwrap_or_else(|_| sample.live().emptied()),
    };
    let (scale, unseen) = match planner.knows_rows() {
        true => (1.0, 0.0),
        false => (population.map_or(1.0, |rows| rows / sample.live().len().max(1) as f64), UNSEEN),
    };
    let everyone = Group { filter: Filter::default(), rows: sample.live() - &absent };
    let (mut bases, mut exclusions) = (vec![(0usize, everyone)], Vec::new());
    for (at, test) in tests.iter().take(MAX_COLUMNS).enumerate() {
        exclusions.extend(group_of(test.clone().negated()).map(|exclusion| (1 << at, exclusion)));
        let Some(test) = group_of(test.clone()) else { continue };
        for position in 0..bases.len() {
            let (mask, base) = &bases[position];
            bases.push((mask | 1 << at, base.and(&test)));
        }
    }
    let target = planner.target(goal).and_then(|target| group_of(target.filter.negated()));
    let is_sure = target.is_some();
    let exclusions = target.map_or(exclusions, |exclusion| vec![(0, exclusion)]);
    let pair = |mask: usize, base: &Group, exclusion: &Group| {
        let (with, without) =
            (base.filter.clone(), base.filter.clone().and(exclusion.filter.clone()));
        let size = base.rows.common(&exclusion.rows);
        let is_sure = is_sure || mask.count_ones() as usize == tests.len();
        let lookalikes =
            ((base.rows.len() - size) as f64 + if is_sure { 0.0 } else { unseen }) * scale;
        let allowed =
            [&with, &without].iter().all(|own| planner.spec().forbids_filter(own).is_none());
        let size = (size as f64 + unseen) * scale;
        allowed.then_some(DifferencePair { with, without, size, lookalikes })
    };
    let (mut pairs, mut varied) = (Vec::new(), 0);
    for (mask, base) in &bases {
        for (bit, exclusion) in exclusions.iter().filter(|(bit, _)| mask & bit == 0) {
            let Some(plain) = pair(mask | bit, base, exclusion) else { continue };
            let is_varied =
                !is_sure && plain.lookalikes < 0.5 && plain.size > 8.0 && varied < VARIED;
            varied += usize::from(is_varied);
            pairs.push(plain);
            // Leaving out some other value of a free column gives new sets with no new lookalikes.
            let free = planner.filter_columns().take(MAX_COLUMNS).enumerate();
            for (_, column) in free.filter(|(at, _)| is_varied && (mask | bit) >> at & 1 == 0) {
                let Some(source) = sample.column(column.name()) else { continue };
                let mut codes = vec![column.code(row), None];
                for other in base.rows.iter().take(16 * VARIANTS) {
                    if codes.len() < 2 + VARIANTS && !codes.contains(&source.code(other)) {
                        codes.push(source.code(other));
                        let test = Filter::test(column.name(), Operator::Ne, source.value(other));
                        let Some(mut narrower) = group_of(base.filter.clone().and(test)) else {
                            continue;
                        };
                        narrower.rows = &narrower.rows & &base.rows;
                        pairs.extend(pair(mask | bit, &narrower, exclusion));
                    }
                }
            }
        }
    }
    pairs
}
