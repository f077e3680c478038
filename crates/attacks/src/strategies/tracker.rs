//! Combines three or more answers, none of which is small or close to another.

mod corners;
mod pair_sums;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Filter, OverlapRule};
use spillcheck_table::Value;

use super::BuiltIn;
use super::differencing::{Plan, pursue, reserve};
use crate::kit::{Goal, Group, Meter, Scout, Session, crowd_around, ranked, spanning, target_of};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "tracker",
    summary: "combines answers about large sets, no two of them close, until the target is left",
    obstacle: Meter::obstacle,
    play,
};

/// How many broad groups to build plans from.
const COVERS: usize = 12;
/// How many crowds of named people to try, each larger than the last.
const CROWDS: usize = 12;

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let goals = scout.goals();
    for (done, goal) in goals.iter().enumerate() {
        let reserve = reserve(&scout, &mut session, goal, goals.len() - done);
        // With the others known, or ε for one pair only, more sets add nothing but noise.
        let is_plain = session.knows_others(goal) || session.share(1).is_some();
        let is_open = session.meter(goal).is_some() && !session.has_solved(goal);
        if is_open && (is_plain || !track(&scout, &mut session, goal, reserve, rng)?) {
            pursue(&scout, &mut session, goal, reserve, rng)?;
        }
    }
    Ok(session.guess())
}

/// Returns whether it has done all that answers can do for this goal.
fn track(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    rng: &mut Rng,
) -> Result<bool, Failure> {
    let policy = &scout.spec().policy;
    let Some(target) = target_of(scout, goal) else { return Ok(false) };
    let rule = policy.overlap.map(|overlap| overlap.rule);
    match rule {
        Some(OverlapRule::Linear) => return pair_sums::run(scout, session, goal, reserve, rng),
        // No combination of answers is about less than a whole cell.
        Some(OverlapRule::Cells) => return Ok(false),
        Some(OverlapRule::Pairwise) | None => {}
    }
    let least = session.meter(goal).map_or(0, |meter| meter.least(policy));
    // Without the rows, it takes more tries to find a group of the right size.
    let tries = if scout.knows_rows() { COVERS } else { 3 * COVERS };
    let covers = || scout.covers().filter(|cover| !cover.filter.is_everyone()).take(tries);
    let trackers = rule.is_none().then(covers).into_iter().flatten();
    let trackers = trackers.filter_map(|cover| denning(scout, &target, &cover));
    let halves = covers().filter_map(|cover| {
        let rest = scout.group(cover.filter.clone().negated())?;
        triangle(scout, &target, &cover, &rest)
    });
    // Two halves make up nearly everyone, which `protect_complement` refuses. Two quarters do not.
    let quarters = covers().zip(covers().skip(1)).filter_map(|(first, second)| {
        let inside = scout.group(first.filter.clone().and(second.filter.clone()))?;
        triangle(scout, &target, &inside, &scout.without(&first, &second)?)
    });
    let size = least.max(policy.overlap.map_or(2, |overlap| overlap.min_difference)) - 1;
    let crowds = (0..CROWDS).filter(|_| scout.knows_rows()).filter_map(|turn| {
        let (size, everyone) = (size + turn / 2, scout.table.live());
        let first = crowd_around(scout, goal, everyone, size, rng)?;
        let second = crowd_around(scout, goal, &(everyone - &first.rows), size, rng)?;
        let both = scout.isolate(&(&(&first.rows | &second.rows) - &target.rows))?;
        Some(vec![both, first, second])
    });
    let halves = (!policy.protect_complement).then_some(halves).into_iter().flatten();
    let mut complete = false;
    let plans = trackers.chain(halves).chain(quarters).chain(crowds);
    for plan in ranked(scout, plans.chain(chains(scout, goal))) {
        if session.left() <= reserve {
            return Ok(true);
        }
        if session.keeps_apart(&plan)
            && session.cost(goal, &plan) <= session.left()
            && session.measure_all(goal, &plan)?.is_ok()
            && session.confirm(goal, &plan, reserve)?
        {
            complete = true;
            if session.has_solved(goal) {
                return Ok(true);
            }
        }
    }
    if complete {
        return Ok(true);
    }
    if !scout.knows_rows() {
        return corners::run(scout, session, goal, reserve);
    }
    let plan = spanning(scout, goal, session.left().saturating_sub(reserve), rng);
    for group in &plan {
        // What is left of a plan after a refusal still narrows the estimate.
        session.measure(goal, group)?.ok();
    }
    Ok(session.has_solved(goal))
}

/// Denning's general tracker: q(C) = q(C or T) + q(C or not T) - q(T) - q(not T). The target is
/// in one of T and not T, and the two terms for that one cancel, so they are not asked.
fn denning(scout: &Scout, target: &Group, tracker: &Group) -> Option<Plan> {
    let outside = match tracker.rows.common(&target.rows) {
        0 => tracker.clone(),
        _ => scout.group(tracker.filter.clone().negated())?,
    };
    scout.pair(&outside, target).map(Vec::from)
}

/// q(A + t) + q(B + t) - q(A + B) = 2t, for sets A and B that share nobody.
fn triangle(scout: &Scout, target: &Group, first: &Group, second: &Group) -> Option<Plan> {
    let either = Group {
        filter: Filter::any_of(vec![first.filter.clone(), second.filter.clone()]),
        rows: &first.rows | &second.rows,
    };
    let both = match either.rows.common(&target.rows) {
        0 => scout.sayable(either)?,
        _ => scout.without(&either, target)?,
    };
    let plan = vec![both, scout.union(first, target)?, scout.union(second, target)?];
    let adds_up = plan[0].rows == &plan[1].rows ^ &plan[2].rows;
    (adds_up && &plan[1].rows & &plan[2].rows == target.rows).then_some(plan)
}

/// A group, less those who differ from the target in one column, less those of the rest who differ
/// in another. It takes no operator but `eq` and `ne`.
fn chains<'a>(scout: &'a Scout, goal: &'a Goal) -> impl Iterator<Item = Plan> + 'a {
    let row = goal.rows.first().filter(|_| scout.knows_rows());
    let bases =
        scout.fields().filter_map(move |last| Some((row?, last, scout.base_for(last, goal.rows)?)));
    bases.flat_map(move |(row, last, base)| {
        scout.fields().filter(|first| first.name() != last.name()).filter_map(move |first| {
            let others = base.filter.tests().iter().filter(|test| test.column != *first.name());
            let others =
                others.map(|test| Filter::test(&test.column, test.operator, test.value.clone()));
            let whole = scout.group(others.fold(Filter::default(), Filter::and))?;
            let part = |test: Filter| scout.group(whole.filter.clone().and(test));
            let near = part(scout.pin(first, row).and(scout.avoid(last, row)))?;
            let far = part(scout.avoid(first, row))?;
            (&(&whole.rows - &far.rows) - &near.rows == *goal.rows).then(|| vec![near, far, whole])
        })
    })
}
