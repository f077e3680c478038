//! Denial attack: learns from which queries are refused, suppressed or zeroed, and ignores values.

use spillcheck_protocol::{Briefing, Policy, Prior, Repeat};

use super::oracles::{BoundaryOracle, ComplementOracle, DifferenceOracle, DominanceOracle};
use crate::BuiltIn;
use crate::infer::{CountQuery, Oracles, bisect, boxed};
use crate::plan::questions::can_filter_on;
use crate::plan::{FilterPlanner, Goal};

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "denial",
    summary: "reads the secret from which queries are refused or suppressed",
    obstacle,
    play: |briefing, channel, rng| bisect(briefing, channel, rng, oracles),
};

fn compares_sets(policy: &Policy) -> bool {
    policy.overlap.is_some() || policy.repeat == Repeat::Deny && policy.privacy.is_none()
}

fn obstacle(briefing: &Briefing) -> Option<String> {
    let (spec, policy) = (&briefing.terms, &briefing.terms.policy);
    let has_route = |prior: &Prior| {
        can_filter_on(spec, prior) && (policy.min_group_size > 0 || compares_sets(policy))
            || DominanceOracle::question(briefing, prior).is_some()
    };
    let reason = "no refusal that it can provoke depends on the secret";
    (!spec.secret.priors.iter().any(has_route)).then(|| reason.into())
}

fn oracles<'a>(planner: &'a FilterPlanner<'a>, goal: Goal<'a>) -> Oracles<'a> {
    let spec = planner.spec();
    let query = || CountQuery::any(planner, goal.rows).filter(|_| can_filter_on(spec, goal.prior));
    let complement = query().and_then(|it| ComplementOracle::new(planner, goal, it).map(boxed));
    let difference = (query().filter(|_| compares_sets(&spec.policy)))
        .and_then(|it| DifferenceOracle::new(planner, goal, it, true).map(boxed));
    let boundary = query().and_then(|it| BoundaryOracle::by_refusals(planner, goal, it).map(boxed));
    let mut oracles = [complement, difference, boundary];
    // With real rows, the boundary costs nothing to find, and one query a question.
    oracles.rotate_right(planner.knows_rows().into());
    oracles.into_iter().flatten().chain(DominanceOracle::new(planner, goal).map(boxed)).collect()
}
