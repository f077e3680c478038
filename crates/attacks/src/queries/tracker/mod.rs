//! Tracker attack: combines three or more answers, none of which is small or close to another.

mod inclusion_exclusion;
mod pair_sums;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, OverlapRule};

use super::differencing::{self, Plan};
use crate::BuiltIn;
use crate::channel::Fallible;
use crate::infer::{Session, TotalQuery};
use crate::plan::{FilterPlanner, Goal, Group, ranked, spanning};

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "tracker",
    summary: "combines answers about large sets, no two of them close, until the target is left",
    obstacle: TotalQuery::obstacle,
    play: |briefing, channel, rng| Session::play(briefing, channel, rng, attack),
};

/// How many covers to build plans from.
const COVERS: usize = 12;
/// How many sets of named people to try, each larger than the last.
const NAMED_SETS: usize = 12;

fn attack(session: &mut Session, rng: &mut Rng) -> Fallible<()> {
    // With the others known, or ε for one pair only, more sets add nothing but noise.
    let is_plain = session.knows_others() || session.channel.epsilon_share(1).is_some();
    let is_open = session.total_query().is_some() && !session.has_solved();
    if is_open && (is_plain || !track(session, rng)?) {
        differencing::attack(session, rng)?;
    }
    Ok(())
}

/// Returns whether it has done all that answers can do for this goal.
fn track(session: &mut Session, rng: &mut Rng) -> Fallible<bool> {
    let (planner, goal, policy) = (session.planner, session.goal, &session.planner.spec().policy);
    let Some(target) = planner.target(goal) else { return Ok(false) };
    let least = session.total_query().map_or(0, |query| query.min_people(policy));
    let rule = policy.overlap.map(|overlap| overlap.rule);
    match rule {
        Some(OverlapRule::Linear) => return pair_sums::attack(session, least, rng),
        // No combination of answers is about less than a whole cell.
        Some(OverlapRule::Cells) => return Ok(false),
        Some(OverlapRule::Pairwise) | None => {}
    }
    // Without the rows, it takes more tries to find a group of the right size.
    let tries = if planner.knows_rows() { COVERS } else { 3 * COVERS };
    let covers = || planner.covers().filter(|cover| !cover.filter.is_everyone()).take(tries);
    let trackers = rule.is_none().then(covers).into_iter().flatten();
    let trackers = trackers.filter_map(|cover| denning(planner, &target, &cover));
    let halves = covers().filter_map(|cover| {
        let rest = planner.group(cover.filter.clone().negated())?;
        triangle(planner, &target, &cover, &rest)
    });
    // Two halves make up nearly everyone, which `protect_complement` refuses. Two quarters do not.
    let quarters = covers().zip(covers().skip(1)).filter_map(|(first, second)| {
        let inside = planner.group(first.filter.clone().and(second.filter.clone()))?;
        triangle(planner, &target, &inside, &planner.without(&first, &second)?)
    });
    let size = least.max(policy.overlap.map_or(2, |overlap| overlap.min_difference)) - 1;
    let named = (0..NAMED_SETS).filter(|_| planner.knows_rows()).filter_map(|turn| {
        let (size, everyone) = (size + turn / 2, planner.table.live());
        let first = planner.draw_around(goal, size, everyone, rng)?;
        let second = planner.draw_around(goal, size, &(everyone - &first.rows), rng)?;
        let both = planner.isolate(&(&(&first.rows | &second.rows) - &target.rows))?;
        Some(vec![both, first, second])
    });
    let halves = (!policy.protect_complement).then_some(halves).into_iter().flatten();
    let mut complete = false;
    let plans = trackers.chain(halves).chain(quarters).chain(named);
    // There is a chain for each pair of columns, so a wide table has very many.
    let chains = session.affords(3).then(|| chains(planner, goal)).into_iter().flatten();
    for plan in ranked(planner, plans.chain(chains)) {
        if session.spare() == 0 {
            return Ok(true);
        }
        if session.passes_pairwise(&plan)
            && session.cost(&plan) <= session.left()
            && session.measure_all(&plan)?.is_none()
            && session.verify(&plan)?
        {
            complete = true;
            if session.has_solved() {
                return Ok(true);
            }
        }
    }
    if complete {
        return Ok(true);
    }
    if !planner.knows_rows() {
        return inclusion_exclusion::attack(session);
    }
    for group in &spanning(planner, goal, session.spare(), rng) {
        // What is left of a plan after a refusal still narrows the estimate.
        session.measure(group)?;
    }
    Ok(session.has_solved())
}

/// Denning's general tracker: q(C) = q(C or T) + q(C or not T) - q(T) - q(not T). The target is
/// in one of T and not T, and the two terms for that one cancel, so they are not asked.
fn denning(planner: &FilterPlanner, target: &Group, tracker: &Group) -> Option<Plan> {
    let outside = match tracker.rows.common(&target.rows) {
        0 => tracker.clone(),
        _ => planner.group(tracker.filter.clone().negated())?,
    };
    planner.pair(&outside, target).map(Vec::from)
}

/// q(A + t) + q(B + t) - q(A + B) = 2t, for sets A and B that share nobody.
fn triangle(
    planner: &FilterPlanner,
    target: &Group,
    first: &Group,
    second: &Group,
) -> Option<Plan> {
    let either = Group {
        filter: Filter::any_of(vec![first.filter.clone(), second.filter.clone()]),
        rows: &first.rows | &second.rows,
    };
    let both = match either.rows.common(&target.rows) {
        0 => planner.allowed(either)?,
        _ => planner.without(&either, target)?,
    };
    let plan = vec![both, planner.union(first, target)?, planner.union(second, target)?];
    let adds_up = plan[0].rows == &plan[1].rows ^ &plan[2].rows;
    (adds_up && &plan[1].rows & &plan[2].rows == target.rows).then_some(plan)
}

/// A group, less those who differ from the target in one column, less those of the rest who differ
/// in another. It takes no operator but `eq` and `ne`.
fn chains<'a>(planner: &'a FilterPlanner, goal: Goal<'a>) -> impl Iterator<Item = Plan> {
    let row = goal.rows.first().filter(|_| planner.knows_rows());
    let bases = planner
        .filter_columns()
        .filter_map(move |last| Some((row?, last, planner.widest_base(last, goal.rows)?)));
    bases.flat_map(move |(row, last, base)| {
        planner.filter_columns().filter(|first| first.name() != last.name()).filter_map(
            move |first| {
                let others = base.filter.tests().iter().filter(|test| test.column != *first.name());
                let others = others
                    .map(|test| Filter::test(&test.column, test.operator, test.value.clone()));
                let whole = planner.group(others.fold(Filter::default(), Filter::and))?;
                let part = |test: Filter| planner.subgroup(&whole, test);
                let near = part(planner.matching(first, row).and(planner.excluding(last, row)))?;
                let far = part(planner.excluding(first, row))?;
                (&(&whole.rows - &far.rows) - &near.rows == *goal.rows)
                    .then(|| vec![near, far, whole])
            },
        )
    })
}
