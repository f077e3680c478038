//! Reconstruction attack (Dinur and Nissim): asks for totals over many subsets of a small
//! population, and solves for everyone in it at once.

mod design;
mod measurement;
mod solve;

use std::collections::HashSet;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, OverlapRule, Reason, Repeat};
use spillcheck_table::{RowSet, Value};

use crate::BuiltIn;
use crate::channel::{BudgetedChannel, Fallible};
use crate::plan::{FilterPlanner, Goal};
use crate::policy::PolicyExt;
use design::SubsetDesign;
use measurement::{LinearMeasurement, SubsetTotal};

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "reconstruction",
    summary: "solves many subset totals for everyone in them at once",
    obstacle,
    play,
};

/// A design that offers this many useless subsets in a row is exhausted.
const PATIENCE: usize = 48;
/// After a refusal for size, the groups around the targets grow by this factor.
const GROWTH: usize = 4;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    let cause = if spec.secret.is_head_count() {
        "the secret is a head count, so there are no cells to solve for"
    } else if spec.secret.priors.iter().all(|prior| LinearMeasurement::all(spec, prior).is_empty())
    {
        "the policy allows no sum or mean of the secret, and no count filtered on its values"
    } else if !spec.filter_fields().iter().any(|name| spec.is_public(name)) {
        "the policy allows no filter on a public column, so there are no subsets to ask about"
    } else {
        return None;
    };
    Some(cause.into())
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Fallible<Value> {
    let planner = FilterPlanner::new(briefing, rng);
    let (channel, spec) = (&mut BudgetedChannel::new(briefing, channel), planner.spec());
    let by_prior: Vec<_> =
        spec.secret.priors.iter().map(|it| LinearMeasurement::all(spec, it)).collect();
    let mut waiting: usize = by_prior.iter().map(Vec::len).sum();
    // For each prior and each of its measurements, an estimate for each target.
    let mut estimates = vec![Vec::new(); by_prior.len()];
    for (measurements, estimates) in by_prior.iter().zip(&mut estimates) {
        for measurement in measurements {
            let allowance = channel.queries_left().div_ceil(waiting);
            let subsets = collect(&planner, channel, measurement, allowance, rng)?;
            estimates.push(solve::estimates(&planner, measurement, subsets));
            waiting -= 1;
        }
    }
    let guess = |(cell, Goal { prior_index, prior, .. }): (usize, Goal)| {
        let found = estimates[prior_index].iter().map(|all| all[cell / by_prior.len()]);
        measurement::guess(prior, by_prior[prior_index].iter().zip(found))
    };
    Ok(spec.secret.compose(planner.goals().into_iter().enumerate().map(guess).collect()))
}

/// Spends up to `allowance` requests on one measurement.
fn collect(
    planner: &FilterPlanner,
    channel: &mut BudgetedChannel,
    measurement: &LinearMeasurement,
    allowance: usize,
    rng: &mut Rng,
) -> Fallible<Vec<SubsetTotal>> {
    let policy = &planner.spec().policy;
    let reserve = channel.queries_left() - allowance;
    let mut subsets = measurement.published(planner);
    let apart = policy.overlap.map_or(0, |overlap| overlap.min_difference);
    // A count filtered on the secret sees only a part of each group.
    let mut size =
        policy.min_group_size.max(apart).max(1) * if measurement.counts() { GROWTH } else { 1 };
    let mut design = SubsetDesign::new(planner, size, allowance, rng);
    let repeats_help = policy.has_fresh_noise() && policy.repeat == Repeat::Allow;
    let (mut asked, mut idle, mut refusals) = (HashSet::new(), 0, 0);
    while channel.queries_left() > reserve && !design.is_solved() {
        if idle == PATIENCE {
            if !design.widen() {
                break;
            }
            idle = 0;
        }
        idle += 1;
        let Some(group) = design.next(rng) else { continue };
        if asked.contains(&group.rows) || is_too_close(planner, &group.rows, &subsets) {
            continue;
        }
        idle = 0;
        let measured = measurement.measure(planner, channel, &group)?;
        if measured.is_err() || !repeats_help {
            asked.insert(group.rows);
        }
        match measured {
            Ok(subset) => {
                design.answered();
                subsets.push(subset);
            }
            Err(Reason::Budget | Reason::Privacy | Reason::RepeatLockout) => break,
            Err(Reason::MinGroupSize | Reason::Dominance) => {
                refusals += 1;
                // A rare refusal costs less than the fresh unknowns of a new design.
                if refusals >= 2 && 2 * refusals > subsets.len() && size < planner.table.height() {
                    (size, refusals) = (size * GROWTH, 0);
                    design =
                        SubsetDesign::new(planner, size, channel.queries_left() - reserve, rng);
                }
            }
            Err(_) => {}
        }
    }
    Ok(subsets)
}

/// Whether a limit on overlap is sure to refuse these rows.
fn is_too_close(planner: &FilterPlanner, rows: &RowSet, subsets: &[SubsetTotal]) -> bool {
    let overlap =
        planner.spec().policy.overlap.filter(|overlap| overlap.rule != OverlapRule::Linear);
    overlap.filter(|_| planner.knows_rows()).is_some_and(|overlap| {
        let people = planner.table.people();
        subsets.iter().any(|subset| people.few(&(rows ^ &subset.rows), overlap.min_difference))
    })
}
