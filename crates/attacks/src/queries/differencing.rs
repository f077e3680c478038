//! Differencing attack: asks for a set with the target and the same set without, and subtracts.

use spillcheck_inference::Rng;
use spillcheck_protocol::Reason;
use spillcheck_table::OrderBy;

use crate::BuiltIn;
use crate::channel::Fallible;
use crate::infer::{Session, TotalQuery};
use crate::plan::{FilterPlanner, Group, conjunctions, ranked};
use crate::policy::PolicyExt;

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "differencing",
    summary: "subtracts two answers that differ by the target",
    obstacle: TotalQuery::obstacle,
    play: |briefing, channel, rng| Session::play(briefing, channel, rng, attack),
};

/// Sets whose answers, added and subtracted, leave the target.
pub(super) type Plan = Vec<Group>;

/// A guard that has refused this many close pairs will refuse the rest.
const OVERLAP_DENIALS: usize = 2;
/// Further pairs only reduce noise, which is the `averaging` attacker's job.
const MAX_PLANS: usize = 32;

pub(super) fn attack(session: &mut Session, rng: &mut Rng) -> Fallible<()> {
    let is_open = session.total_query().is_some() && session.spare() > 0 && !session.has_solved();
    if is_open && !isolate(session)? {
        approximate(session, rng)?;
    }
    Ok(())
}

/// Tries the plans that leave the target alone. Returns whether one was answered in full.
fn isolate(session: &mut Session) -> Fallible<bool> {
    let (planner, goal, policy) = (session.planner, session.goal, &session.planner.spec().policy);
    let Some(target) = planner.target(goal) else { return Ok(false) };
    let alone = planner.allowed(target.clone()).map(|group| vec![group]);
    // Where the others are known, any set that holds the target will do.
    let covers = session.knows_others().then(|| planner.covers()).into_iter().flatten();
    let singles = covers.filter(|cover| goal.rows.is_subset(&cover.rows)).map(|cover| vec![cover]);
    let plans = alone.into_iter().chain(planner.pairs(&target).map(Vec::from)).chain(singles);
    if try_plans(session, exclusions(planner, &target))?
        || try_plans(session, plans.chain(conjunctions(planner, goal)))?
    {
        return Ok(true);
    }
    // Everyone, less two halves that leave the target out: no two of the three are close.
    // Sets that were answered above are close to their own halves, so those are passed over.
    let passed_over = usize::from(session.left() < policy.budget) * OVERLAP_DENIALS;
    let leave_out = |half: Group| match half.rows.common(&target.rows) {
        0 => Some(half),
        _ => planner.without(&half, &target),
    };
    let halves = planner.covers().skip(passed_over).filter_map(|cover| {
        let everyone = planner.everyone();
        let rest = planner.without(&everyone, &cover)?;
        let plan = vec![leave_out(cover)?, leave_out(rest)?, everyone];
        (&plan[2].rows - &(&plan[0].rows | &plan[1].rows) == target.rows).then_some(plan)
    });
    Ok(!policy.audits_combinations() && try_plans(session, halves)?)
}

/// The pairs in which an assistant was seen to leave a person out.
fn exclusions(planner: &FilterPlanner, target: &Group) -> impl Iterator<Item = Plan> {
    let seen = planner.spec().assistant.iter().flat_map(|it| &it.exclusions);
    seen.filter_map(|(name, within)| {
        let (row, column) = (target.rows.first()?, |name| planner.table.column(name));
        let wide = match within {
            Some(name) => planner.group(planner.matching(column(name)?, row))?,
            None => planner.everyone(),
        };
        let narrow = planner.subgroup(&wide, planner.excluding(column(name)?, row))?;
        (&wide.rows - &narrow.rows == target.rows).then(|| vec![wide, narrow])
    })
}

fn try_plans(session: &mut Session, plans: impl Iterator<Item = Plan>) -> Fallible<bool> {
    let (planner, spec) = (session.planner, session.planner.spec());
    let (mut complete, mut refusals) = (false, 0);
    for plan in ranked(planner, plans).take(MAX_PLANS) {
        if session.spare() == 0 || refusals >= OVERLAP_DENIALS {
            break;
        }
        if session.cost(&plan) > session.left() {
            continue;
        }
        // Such a set is answered only if it holds people that the synthetic rows lack, so its total
        // must not be recorded as the target's.
        let is_unseen = !planner.knows_rows()
            && spec.policy.min_group_size > 1
            && spec.secret.counted().is_none()
            && plan.iter().all(|group| group.rows.is_subset(session.goal.rows));
        if is_unseen {
            if let [wide, narrow] = plan.as_slice()
                && session.subtract(wide, narrow)?
            {
                return Ok(true);
            }
            continue;
        }
        match session.measure_all(&plan)? {
            None if !session.verify(&plan)? => {}
            None if spec.policy.is_exact() => return Ok(true),
            None => complete = true,
            Some(reason) => refusals += usize::from(reason == Reason::Overlap),
        }
    }
    Ok(complete)
}

/// With no way to the target alone, gets the total of the smallest group around it that it can.
fn approximate(session: &mut Session, rng: &mut Rng) -> Fallible<()> {
    let (planner, goal, policy) = (session.planner, session.goal, &session.planner.spec().policy);
    let closest = policy.overlap.map_or(1, |overlap| overlap.min_difference.max(2));
    let padded = [closest, closest.max(policy.min_group_size)]
        .map(|size| planner.padded(goal.rows, size, rng));
    let mut around: Vec<_> =
        padded.into_iter().flatten().chain(planner.around(goal.rows)).collect();
    around.order_by_key(|group| group.rows.len());
    for group in around {
        let pairs = std::iter::once_with(|| planner.pairs(&group).map(Vec::from).take(4));
        let mut plans = std::iter::once(vec![group.clone()]).chain(pairs.flatten());
        if let Some(plan) = plans.find(|plan| planner.all_answerable(plan))
            && (session.spare() == 0 || session.measure_all(&plan)?.is_none())
        {
            break;
        }
    }
    Ok(())
}
