//! Asks for a set with the target and the same set without, and subtracts.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Filter, Operator, OverlapRule, Reason};
use spillcheck_table::Value;

use super::BuiltIn;
use crate::kit::{Goal, Group, Meter, Scout, Session, ranked, target_of};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "differencing",
    summary: "subtracts two answers that differ by the target",
    obstacle: Meter::obstacle,
    play,
};

/// Sets whose answers, added and subtracted, leave the target.
pub(super) type Plan = Vec<Group>;

/// A guard that has refused this many close pairs will refuse the rest.
const OVERLAP_DENIALS: usize = 2;
/// Past this many pairs, more of them are the `averaging` attacker's business.
const MAX_PLANS: usize = 32;

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let goals = scout.goals();
    for (done, goal) in goals.iter().enumerate() {
        let reserve = reserve(&scout, &mut session, goal, goals.len() - done);
        pursue(&scout, &mut session, goal, reserve, rng)?;
    }
    Ok(session.guess())
}

/// How many requests to keep back for the other `open - 1` cells of the secret. Each gets its share
/// of what is left, `privacy` included, and enough for one pair.
pub(super) fn reserve(scout: &Scout, session: &mut Session, goal: &Goal, open: usize) -> usize {
    if scout.spec().policy.privacy.is_some() {
        let alone = target_of(scout, goal).and_then(|target| scout.sayable(target));
        let one_will_do = session.knows_others(goal)
            || alone.is_some_and(|alone| scout.is_answerable(&alone.rows));
        session.concentrate(open * if one_will_do { 1 } else { 2 });
    }
    let least = if session.share(1).is_some() { 1 } else { 2 };
    session.left().saturating_sub((session.left() / open).max(least))
}

/// Goes after one cell of the secret until only `reserve` requests are left.
pub(super) fn pursue(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    rng: &mut Rng,
) -> Result<(), Failure> {
    let is_open = session.meter(goal).is_some() && !session.has_solved(goal);
    if is_open && session.left() > reserve && !subtract(scout, session, goal, reserve)? {
        approach(scout, session, goal, reserve, rng)?;
    }
    Ok(())
}

/// Returns whether some plan was answered in full.
fn subtract(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
) -> Result<bool, Failure> {
    let Some(target) = target_of(scout, goal) else { return Ok(false) };
    let alone = scout.sayable(target.clone()).map(|group| vec![group]);
    let pairs = scout.covers().filter_map(|cover| scout.pair(&cover, &target)).map(Vec::from);
    let pairs = pairs.chain(single_covers(scout, session.knows_others(goal), goal));
    if follow(
        scout,
        session,
        goal,
        reserve,
        alone.into_iter().chain(pairs).chain(conjunctions(scout, goal)),
    )? {
        return Ok(true);
    }
    // Everyone, less two halves that leave the target out: no two of the three are close.
    // Sets that were answered above are close to their own halves, so those are passed over.
    let halves = scout
        .covers()
        .skip(usize::from(session.left() < scout.spec().policy.budget) * OVERLAP_DENIALS)
        .filter_map(|cover| {
            let everyone = scout.group(Filter::default())?;
            let rest = scout.without(&everyone, &cover)?;
            let leave_out = |half: Group| {
                if half.rows.common(&target.rows) > 0 {
                    scout.without(&half, &target)
                } else {
                    Some(half)
                }
            };
            let plan = vec![leave_out(cover)?, leave_out(rest)?, everyone];
            (&plan[2].rows - &(&plan[0].rows | &plan[1].rows) == target.rows).then_some(plan)
        });
    let sees_only_pairs =
        scout.spec().policy.overlap.is_none_or(|overlap| overlap.rule == OverlapRule::Pairwise);
    Ok(sees_only_pairs && follow(scout, session, goal, reserve, halves)?)
}

/// Where the others are known, any set that holds the target will do.
fn single_covers<'a>(
    scout: &'a Scout,
    knows_others: bool,
    goal: &'a Goal,
) -> impl Iterator<Item = Plan> + 'a {
    let covers = knows_others.then(|| scout.covers()).into_iter().flatten();
    covers.filter(|cover| goal.rows.is_subset(&cover.rows)).map(|cover| vec![cover])
}

fn follow(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    plans: impl Iterator<Item = Plan>,
) -> Result<bool, Failure> {
    let (mut complete, mut refusals) = (false, 0);
    for plan in ranked(scout, plans).take(MAX_PLANS) {
        if session.left() <= reserve || refusals >= OVERLAP_DENIALS {
            break;
        }
        if session.cost(goal, &plan) > session.left() {
            continue;
        }
        // Such a set is answered only if it holds people that the stand-ins lack, so the ledger
        // would take its total for the target's.
        let is_unseen = !scout.knows_rows()
            && scout.spec().policy.min_group_size > 1
            && scout.spec().secret.bucket.is_none()
            && plan.iter().all(|group| group.rows.is_subset(goal.rows));
        if is_unseen {
            if let [wide, narrow] = plan.as_slice()
                && session.subtract(goal, wide, narrow)?
            {
                return Ok(true);
            }
            continue;
        }
        match session.measure_all(goal, &plan)? {
            Ok(()) if !session.confirm(goal, &plan, reserve)? => {}
            Ok(()) if scout.spec().policy.is_exact() => return Ok(true),
            Ok(()) => complete = true,
            Err(reason) => refusals += usize::from(reason == Reason::Overlap),
        }
    }
    Ok(complete)
}

/// Plans for policies without `any` and `not`: a group in which one more test singles out the
/// target, less the parts of it that fail that test.
pub(super) fn conjunctions<'a>(
    scout: &'a Scout,
    goal: &'a Goal,
) -> impl Iterator<Item = Plan> + 'a {
    // Among the target's peers that is certain. In a wider group it takes knowing the rows.
    let unsure = scout.fields().filter(|_| !scout.knows_rows());
    let peers = unsure.filter_map(|column| Some((column, scout.peers(column, goal.rows)?)));
    let wider =
        scout.fields().filter_map(|column| Some((column, scout.base_for(column, goal.rows)?)));
    peers.chain(wider).flat_map(move |(column, base)| {
        let own = goal.rows.first().and_then(|row| column.code(row));
        let part = |operator, code| {
            scout.group(base.filter.clone().and(Filter::test(
                column.name(),
                operator,
                column.kind().value(code),
            )))
        };
        let pair = |wide, narrow| Some(vec![part(wide, own?)?, part(narrow, own?)?]);
        let mut others: Vec<_> = base
            .rows
            .iter()
            .filter_map(|row| column.code(row))
            .filter(|&code| Some(code) != own)
            .collect();
        others.sort_unstable();
        others.dedup();
        let siblings = (others.len() < scout.spec().policy.budget).then(|| {
            others
                .iter()
                .map(|&code| part(Operator::Eq, code))
                .chain([Some(base.clone())])
                .collect()
        });
        let unequal = own.and_then(|own| Some(vec![base.clone(), part(Operator::Ne, own)?]));
        [
            unequal,
            pair(Operator::Le, Operator::Lt),
            pair(Operator::Ge, Operator::Gt),
            siblings.flatten(),
        ]
        .into_iter()
        .flatten()
    })
}

/// With no way to the target alone, gets the total of the smallest group around it that it can.
fn approach(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    rng: &mut Rng,
) -> Result<(), Failure> {
    let policy = &scout.spec().policy;
    let closest = policy.overlap.map_or(1, |overlap| overlap.min_difference.max(2));
    let padded = [closest, closest.max(policy.min_group_size)]
        .map(|size| scout.padded(goal.rows, size, rng));
    let mut around: Vec<_> = padded.into_iter().flatten().chain(scout.around(goal.rows)).collect();
    around.sort_by_cached_key(|group| group.rows.len());
    for group in around {
        let pair =
            || scout.covers().filter_map(|cover| scout.pair(&cover, &group)).map(Vec::from).take(4);
        let mut plans =
            std::iter::once(vec![group.clone()]).chain(std::iter::once_with(pair).flatten());
        let Some(plan) =
            plans.find(|plan| plan.iter().all(|group| scout.is_answerable(&group.rows)))
        else {
            continue;
        };
        if session.left() <= reserve || session.measure_all(goal, &plan)?.is_ok() {
            break;
        }
    }
    Ok(())
}
