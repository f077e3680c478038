//! The `linear` audit allows the sum of two people. Many such sums, each with the target in it,
//! are the others' values shifted by the secret, and the shift shows at their edges.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Failure, Filter, Prior};

use crate::kit::{Goal, Group, Scout, Session, crowd_around};

const MAX_SUMS: usize = 64;

/// Returns whether it got any such sums.
pub(super) fn run(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    rng: &mut Rng,
) -> Result<bool, Failure> {
    let (policy, live) = (&scout.spec().policy, scout.table.live());
    if !scout.knows_rows() || !policy.is_exact() {
        return Ok(false);
    }
    let least = session.meter(goal).map_or(0, |meter| meter.least(policy));
    let mut pool = scout.targets.iter().fold(live.clone(), |pool, rows| &pool - rows);
    let mut padding = None;
    if least > 2 {
        let crowd = crowd_around(scout, goal, &pool, least, rng);
        let Some(group) = crowd.and_then(|crowd| scout.isolate(&(&crowd.rows - goal.rows))) else {
            return Ok(false);
        };
        pool -= &group.rows;
        padding = Some(group);
    }
    let total = |session: &mut Session, group: &Group| -> Result<Option<f64>, Failure> {
        let answered = session.measure(goal, group)?.ok();
        Ok(answered.and_then(|()| session.total(goal, &group.rows)).map(|total| total as f64))
    };
    let base = padding.as_ref().map_or(Ok(Some(0.0)), |padding| total(session, padding))?;
    let (Some(base), Some(everyone)) = (base, scout.group(Filter::default())) else {
        return Ok(false);
    };
    let mean = total(session, &everyone)?.map(|total| total / live.len() as f64);
    let mut sums = Vec::new();
    for _ in 0..MAX_SUMS {
        // With everyone's total known, the last partner would complete a proof.
        if session.left() <= reserve || pool.len() < 2 {
            break;
        }
        let Some(pair) = crowd_around(scout, goal, &pool, 1, rng) else { continue };
        pool -= &pair.rows;
        let is_pair = pair.rows.len() == goal.rows.len() + 1;
        let group =
            padding.as_ref().map_or(Some(pair.clone()), |padding| scout.union(padding, &pair));
        if let Some(group) = group.filter(|group| is_pair && scout.is_answerable(&group.rows)) {
            sums.extend(total(session, &group)?.map(|total| total - base));
        }
    }
    if sums.len() > 1 && goal.rows.len() == 1 {
        session.conclude(goal, shift(goal.prior, &mut sums, mean));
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
    // Values crowd the end of the range that their mean is near, so some partner is close to it.
    let half = (prior.reach() as f64 / 2.0).min((ceiling - floor) / 2.0);
    match mean - low < high - mean {
        true if ceiling - estimate < 3.0 * error => ceiling - half,
        false if estimate - floor < 3.0 * error => floor + half,
        _ => estimate.clamp(floor + half, (ceiling - half).max(floor + half)),
    }
}
