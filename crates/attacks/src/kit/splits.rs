//! Sets that hold the target, and pairs of sets that differ by it, with how large they should be.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, Operator};
use spillcheck_table::RowSet;

use super::{Goal, Group, Scout};

/// Two allowed filters that are meant to differ by the target alone.
pub(crate) struct Split {
    pub with: Filter,
    pub without: Filter,
    /// How many rows `without` is expected to match.
    pub size: f64,
    /// How many others are expected to be in the difference too.
    pub twins: f64,
}

/// Every combination of this many of the target's values is tried.
const MAX_PINS: usize = 6;
/// What a group that the studied rows lack is taken to hold of them.
const UNSEEN: f64 = 0.3;

/// How many splits with hardly any twins to vary, and how many ways for each column.
const VARIED: usize = 6;
const VARIANTS: usize = 4;

/// The goal's rows, by a filter that may still need rewording.
pub(crate) fn target_of(scout: &Scout, goal: &Goal) -> Option<Group> {
    let bucket = scout.spec().secret.bucket.clone().and_then(|bucket| scout.group(bucket));
    bucket.or_else(|| scout.pinpoint(goal.rows))
}

/// The goal's rows and `size` more, drawn from `pool`.
pub(crate) fn crowd_around(
    scout: &Scout,
    goal: &Goal,
    pool: &RowSet,
    size: usize,
    rng: &mut Rng,
) -> Option<Group> {
    let (mut rows, mut left, height) = (goal.rows.clone(), pool - goal.rows, scout.table.height());
    for _ in 0..size {
        let mut draws = (0..64).map(|_| rng.index(height));
        let row = draws.find(|&row| left.contains(row));
        let row = row.or_else(|| left.iter().nth(rng.index(left.len().max(1))))?;
        left.remove(row);
        rows.insert(row);
    }
    scout.isolate(&rows)
}

/// Splits made from the target's own values. Without the real rows, sizes come from the auxiliary
/// ones or the stand-ins, scaled to `population` where that is known.
pub(crate) fn splits(scout: &Scout, goal: &Goal, population: Option<f64>) -> Vec<Split> {
    let Some(row) = goal.rows.first() else { return Vec::new() };
    let auxiliary = scout.briefing.auxiliary.as_ref().filter(|_| !scout.knows_rows());
    let studied = auxiliary.unwrap_or(&scout.table);
    let said = |filter: Filter| {
        let filter = scout.group(filter)?.filter;
        Some(Group { rows: filter.rows(studied).ok()?, filter })
    };
    let pins: Vec<_> = scout.fields().map(|column| scout.pin(column, row)).collect();
    let whole = pins.iter().cloned().fold(Filter::default(), Filter::and);
    // A target is chosen for being unique, so its doubles are in no game.
    let absent = match scout.knows_rows() {
        true => goal.rows.clone(),
        false => whole.rows(studied).unwrap_or_else(|_| studied.live().emptied()),
    };
    let (scale, unseen) = match scout.knows_rows() {
        true => (1.0, 0.0),
        false => (population.map_or(1.0, |rows| rows / studied.live().len().max(1) as f64), UNSEEN),
    };
    let everyone = Group { filter: Filter::default(), rows: studied.live() - &absent };
    let (mut bases, mut exits) = (vec![(0usize, everyone)], Vec::new());
    for (at, pin) in pins.iter().take(MAX_PINS).enumerate() {
        exits.extend(said(pin.clone().negated()).map(|exit| (1 << at, exit)));
        let Some(pin) = said(pin.clone()) else { continue };
        for position in 0..bases.len() {
            let (mask, base) = &bases[position];
            let (filter, rows) =
                (base.filter.clone().and(pin.filter.clone()), &base.rows & &pin.rows);
            bases.push((mask | 1 << at, Group { filter, rows }));
        }
    }
    let target = target_of(scout, goal).and_then(|target| said(target.filter.negated()));
    let is_sure = target.is_some();
    let exits = target.map_or(exits, |exit| vec![(0, exit)]);
    let split = |mask: usize, base: &Group, exit: &Group| {
        let (with, without) = (base.filter.clone(), base.filter.clone().and(exit.filter.clone()));
        let size = base.rows.common(&exit.rows);
        let is_sure = is_sure || mask.count_ones() as usize == pins.len();
        let twins = ((base.rows.len() - size) as f64 + if is_sure { 0.0 } else { unseen }) * scale;
        let allowed =
            [&with, &without].iter().all(|own| scout.spec().forbids_filter(own).is_none());
        allowed.then_some(Split { with, without, size: (size as f64 + unseen) * scale, twins })
    };
    let (mut splits, mut varied) = (Vec::new(), 0);
    for (mask, base) in &bases {
        for (bit, exit) in exits.iter().filter(|(bit, _)| mask & bit == 0) {
            let Some(plain) = split(mask | bit, base, exit) else { continue };
            let is_varied = !is_sure && plain.twins < 0.5 && plain.size > 8.0 && varied < VARIED;
            varied += usize::from(is_varied);
            splits.push(plain);
            // Leaving out some other value of a free column gives new sets with no new twins.
            let free = scout.fields().take(MAX_PINS).enumerate();
            for (_, column) in free.filter(|(at, _)| is_varied && (mask | bit) >> at & 1 == 0) {
                let Some(source) = studied.column(column.name()) else { continue };
                let mut codes = vec![column.code(row), None];
                for other in base.rows.iter().take(16 * VARIANTS) {
                    if codes.len() < 2 + VARIANTS && !codes.contains(&source.code(other)) {
                        codes.push(source.code(other));
                        let test = Filter::test(column.name(), Operator::Ne, source.value(other));
                        let narrower = said(base.filter.clone().and(test))
                            .map(|group| Group { rows: &group.rows & &base.rows, ..group });
                        splits.extend(narrower.and_then(|group| split(mask | bit, &group, exit)));
                    }
                }
            }
        }
    }
    splits
}
