//! Asks for totals over many subsets of a small population, and solves for everyone in it at once
//! (Dinur and Nissim).

mod gauge;
mod plan;
mod solve;

use std::collections::HashSet;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, OverlapRule, Prior, Reason, Seeding};
use spillcheck_table::{RowSet, Value};

use super::BuiltIn;
use crate::kit::{Scout, Session};
use gauge::{Gauge, Sample};
use plan::Plan;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "reconstruction",
    summary: "solves many subset totals for everyone in them at once",
    obstacle,
    play,
};

/// A plan that offers this many useless subsets in a row has run dry.
const PATIENCE: usize = 48;
/// After a refusal for size, the groups around the targets grow by this factor.
const GROWTH: usize = 4;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    let cause = if spec.secret.is_head_count() {
        "the secret is a head count, so there are no cells to solve for"
    } else if spec.secret.priors.iter().all(|prior| Gauge::all(spec, prior).is_empty()) {
        "the policy allows no sum or mean of the secret, and no count filtered on its values"
    } else if !spec.filter_fields().iter().any(|name| spec.is_public(name)) {
        "the policy allows no filter on a public column, so there are no subsets to ask about"
    } else {
        return None;
    };
    Some(cause.into())
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let secret = &briefing.terms.secret;
    let gauges: Vec<_> =
        secret.priors.iter().map(|prior| Gauge::all(&briefing.terms, prior)).collect();
    let mut waiting: usize = gauges.iter().map(Vec::len).sum();
    let mut estimates = Vec::new();
    for gauges in &gauges {
        let mut of_field = Vec::new();
        for gauge in gauges {
            let allowance = session.left().div_ceil(waiting);
            let samples = survey(&scout, &mut session, gauge, allowance, rng)?;
            of_field.push(solve::estimates(&scout, gauge, &samples));
            waiting -= 1;
        }
        estimates.push(of_field);
    }
    let fields = secret.priors.len();
    let cell = |(cell, (target, prior)): (usize, (usize, &Prior))| {
        let found: Vec<_> =
            estimates[cell % fields].iter().map(|all: &Vec<f64>| all[target]).collect();
        gauge::guess(prior, &gauges[cell % fields], &found)
    };
    Ok(secret.compose(secret.cells().enumerate().map(cell).collect()))
}

/// Spends up to `allowance` requests on one gauge.
fn survey(
    scout: &Scout,
    session: &mut Session,
    gauge: &Gauge,
    allowance: usize,
    rng: &mut Rng,
) -> Result<Vec<Sample>, Failure> {
    let policy = &scout.spec().policy;
    let reserve = session.left() - allowance;
    let mut samples = gauge.published(scout);
    let apart = policy.overlap.map_or(0, |overlap| overlap.min_difference);
    // A count filtered on the secret sees only a part of each group.
    let mut size =
        policy.min_group_size.max(apart).max(1) * if gauge.counts() { GROWTH } else { 1 };
    let mut plan = Plan::new(scout, size, allowance, rng);
    let repeats_help = policy.is_noisy()
        && policy.seeding() == Seeding::Fresh
        && policy.repeat == spillcheck_protocol::Repeat::Allow;
    let (mut asked, mut idle, mut refusals) = (HashSet::new(), 0, 0);
    while session.left() > reserve && !plan.is_solved() {
        if idle == PATIENCE {
            if !plan.widen() {
                break;
            }
            idle = 0;
        }
        idle += 1;
        let Some(group) = plan.next(rng) else { continue };
        if asked.contains(&group.rows) || is_too_close(scout, &group.rows, &samples) {
            continue;
        }
        idle = 0;
        let heard = gauge.measure(scout, session, &group)?;
        if heard.is_err() || !repeats_help {
            asked.insert(group.rows);
        }
        match heard {
            Ok(sample) => {
                plan.answered();
                samples.push(sample);
            }
            Err(Reason::Budget | Reason::Privacy | Reason::RepeatLockout) => break,
            Err(Reason::MinGroupSize | Reason::Dominance) => {
                refusals += 1;
                // A rare refusal costs less than the fresh unknowns of a new plan.
                if refusals >= 2 && 2 * refusals > samples.len() && size < scout.table.height() {
                    (size, refusals) = (size * GROWTH, 0);
                    plan = Plan::new(scout, size, session.left() - reserve, rng);
                }
            }
            Err(_) => {}
        }
    }
    Ok(samples)
}

/// Whether a limit on overlap is sure to refuse these rows.
fn is_too_close(scout: &Scout, rows: &RowSet, samples: &[Sample]) -> bool {
    let overlap = scout.spec().policy.overlap.filter(|overlap| overlap.rule != OverlapRule::Linear);
    overlap.filter(|_| scout.knows_rows()).is_some_and(|overlap| {
        let people = scout.table.people();
        samples.iter().any(|sample| people.few(&(rows ^ &sample.rows), overlap.min_difference))
    })
}
