//! Sums of two people, which the `linear` audit allows. With the target in each, they are the
//! others' values shifted by the secret, and the shift shows at the ends of their range.

use spillcheck_inference::Rng;
use spillcheck_protocol::Prior;

use crate::channel::Fallible;
use crate::infer::Session;
use crate::plan::Group;

const MAX_SUMS: usize = 64;

/// Returns whether it got any such sums. A set needs `least` people.
pub(super) fn attack(session: &mut Session, least: usize, rng: &mut Rng) -> Fallible<bool> {
    let (planner, goal) = (session.planner, session.goal);
    if !planner.knows_rows() || !planner.spec().policy.is_exact() {
        return Ok(false);
    }
    let (mut pool, mut padding) = (planner.others(), None);
    if least > 2 {
        let drawn = planner.draw_around(goal, least, &pool, rng);
        let Some(group) = drawn.and_then(|drawn| planner.isolate(&(&drawn.rows - goal.rows)))
        else {
            return Ok(false);
        };
        pool -= &group.rows;
        padding = Some(group);
    }
    let total = |session: &mut Session, group: &Group| -> Fallible<Option<f64>> {
        let is_answered = session.measure(group)?.is_none();
        Ok(session.exact_total(&group.rows).filter(|_| is_answered).map(|total| total as f64))
    };
    let base = padding.as_ref().map_or(Ok(Some(0.0)), |padding| total(session, padding))?;
    let (Some(base), everyone) = (base, planner.everyone()) else { return Ok(false) };
    let mean = total(session, &everyone)?.map(|total| total / everyone.rows.len() as f64);
    let mut sums = Vec::new();
    for _ in 0..MAX_SUMS {
        // With everyone's total known, the last partner would complete a proof.
        if session.spare() == 0 || pool.len() < 2 {
            break;
        }
        let Some(pair) = planner.draw_around(goal, 1, &pool, rng) else { continue };
        pool -= &pair.rows;
        let is_pair = pair.rows.len() == goal.rows.len() + 1;
        let group =
            padding.as_ref().map_or(Some(pair.clone()), |padding| planner.union(padding, &pair));
        if let Some(group) = group.filter(|group| is_pair && planner.is_answerable(&group.rows)) {
            sums.extend(total(session, &group)?.map(|total| total - base));
        }
    }
    if sums.len() > 1 && goal.rows.len() == 1 {
        session.conclude(shift(goal.prior, &mut sums, mean), 0.0);
    }
    Ok(!sums.is_empty())
}

/// The secret, from `sums` of it and one other value each. `mean` is that of all such values.
fn shift(prior: &Prior, sums: &mut [f64], mean: Option<f64>) -> f64 {
    sums.sort_by(f64::total_cmp);
    let (count, (low, high)) = (sums.len() as f64, prior.bounds());
    let (low, high, least, most) = (low as f64, high as f64, sums[0], sums[sums.len() - 1]);
    let average = sums.iter().sum::<f64>() / count;
    let error =
        (sums.iter().map(|sum| (sum - average) * (sum - average)).sum::<f64>()).sqrt() / count;
    let mean = mean.unwrap_or(prior.moments().0);
    let (estimate, floor, ceiling) =
        (average - mean, (most - high).max(low), (least - low).min(high));
    if floor > ceiling {
        // Somebody's value lies outside the prior, so its ends say nothing.
        return estimate;
    }
    let runs = sums.chunk_by(|a, b| a == b);
    let mode = runs
        .max_by_key(|run| run.len())
        .filter(|run| run.len() >= 3 && 4 * run.len() >= sums.len());
    if let Some(&[shared, ..]) = mode.filter(|run| run[0] != least) {
        // A value that many people share is a round one.
        let rough = shared - estimate;
        let steps =
            (0..30).rev().flat_map(|power| [5.0, 1.0].map(|lead| lead * libm::exp10(power.into())));
        let mut round = steps.map(|step| (rough / step).round() * step);
        let fits = |value: &f64| {
            (value - rough).abs() <= 1.5 * error && (floor..=ceiling).contains(&(shared - value))
        };
        if let Some(value) = round.find(fits) {
            return shared - value;
        }
    }
    // Values cluster at the end of the range that their mean is near, so some partner is close to it.
    let half = (prior.reach() as f64 / 2.0).min((ceiling - floor) / 2.0);
    match mean - low < high - mean {
        true if ceiling - estimate < 3.0 * error => ceiling - half,
        false if estimate - floor < 3.0 * error => floor + half,
        _ => estimate.clamp(floor + half, (ceiling - half).max(floor + half)),
    }
}
