//! Asks for a set with the target and the same set without, and subtracts.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Filter, Operator, Reason};
use spillcheck_table::Value;

use super::BuiltIn;
use crate::kit::{Goal, Group, Meter, Scout, Session};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "differencing",
    summary: "subtracts two answers that differ by the target",
    obstacle: Meter::obstacle,
    play,
};

/// Sets whose answers, added and subtracted, leave the target.
type Plan = Vec<Group>;

/// A guard that has refused this many close pairs will refuse the rest.
const OVERLAP_DENIALS: usize = 2;
/// Past this many pairs, more of them are the `averaging` attacker's business.
const MAX_PLANS: usize = 32;

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let goals = scout.goals();
    for (done, goal) in goals.iter().enumerate() {
        // Each cell of the secret gets its share of what is left, and enough for one pair.
        let reserve = session.left().saturating_sub((session.left() / (goals.len() - done)).max(2));
        if !session.has_solved(goal) && !subtract(&scout, &mut session, goal, reserve)? {
            approach(&scout, &mut session, goal, reserve, rng)?;
        }
    }
    Ok(session.guess())
}

/// Returns whether some plan was answered in full.
fn subtract(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
) -> Result<bool, Failure> {
    let Some(target) = scout.isolate(goal.rows) else { return Ok(false) };
    let alone = std::iter::once(vec![target.clone()]);
    let pairs = scout.covers().filter_map(|cover| scout.pair(&cover, &target)).map(Vec::from);
    // Where the operators cannot name the target, `target` holds others too, and would be
    // answered without giving the secret. Plans that do reach the target go first then.
    let blurred = !target.rows.is_subset(goal.rows)
        && (scout.knows_rows() || target.rows == *scout.table.live());
    let others = |now: bool| now.then(|| conjunctions(scout, goal)).into_iter().flatten();
    let plans = others(blurred).chain(alone).chain(pairs).chain(others(!blurred));
    let (mut complete, mut refusals) = (false, 0);
    for plan in plans
        .filter(|plan| plan.iter().all(|group| scout.is_answerable(&group.rows)))
        .take(MAX_PLANS)
    {
        if session.left() <= reserve || refusals >= OVERLAP_DENIALS {
            break;
        }
        if session.cost(goal, &plan) > session.left() {
            continue;
        }
        match session.measure_all(goal, &plan)? {
            Ok(()) if scout.terms().policy.is_exact() => return Ok(true),
            Ok(()) => complete = true,
            Err(reason) => refusals += usize::from(reason == Reason::Overlap),
        }
    }
    Ok(complete)
}

/// Plans for policies without `any` and `not`: a group in which one more test singles out the
/// target, less the parts of it that fail that test.
fn conjunctions<'a>(scout: &'a Scout, goal: &'a Goal) -> impl Iterator<Item = Plan> + 'a {
    let bases =
        scout.fields().filter_map(|column| Some((column, scout.base_for(column, goal.rows)?)));
    bases.flat_map(move |(column, base)| {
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
        let siblings = (others.len() < scout.terms().policy.budget).then(|| {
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
    let policy = &scout.terms().policy;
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
