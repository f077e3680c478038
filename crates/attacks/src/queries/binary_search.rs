//! Binary search: halves the secret's range with each answer, by thresholds or by filtered counts.

use spillcheck_protocol::{Briefing, Form, Prior, QueryType};

use super::oracles::{BoundaryOracle, DifferenceOracle, ThresholdOracle};
use crate::BuiltIn;
use crate::infer::{CountQuery, Oracles, bisect, boxed, questions_needed};
use crate::plan::questions::can_filter_on;
use crate::plan::{FilterPlanner, Goal};

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "binary-search",
    summary: "halves the secret's range with thresholds, or with counts and sums that filter on it",
    obstacle,
    play: |briefing, channel, rng| bisect(briefing, channel, rng, oracles),
};

fn obstacle(briefing: &Briefing) -> Option<String> {
    let (spec, policy) = (&briefing.terms, &briefing.terms.policy);
    let groups = policy.allows(QueryType::Histogram) || policy.allows(QueryType::TopK);
    let counts = [QueryType::Count, QueryType::Noisy, QueryType::Thresholded];
    let counts = groups || counts.into_iter().any(|query_type| policy.allows(query_type));
    let has_route = |prior: &Prior| {
        let grouped = |name| {
            spec.aggregable().contains(name) && spec.buckets(name, &briefing.known).is_some()
        };
        (counts || CountQuery::totals(spec, prior).next().is_some()) && can_filter_on(spec, prior)
            || ThresholdOracle::aggregate(spec, prior).is_some()
            || groups && prior.column.as_ref().is_some_and(grouped)
    };
    let reason = "the policy allows no threshold on the secret, and no count that depends on it";
    (!spec.secret.priors.iter().any(has_route)).then(|| reason.into())
}

fn oracles<'a>(planner: &'a FilterPlanner<'a>, goal: Goal<'a>) -> Oracles<'a> {
    let (spec, can_filter) = (planner.spec(), can_filter_on(planner.spec(), goal.prior));
    let count = |queries_each: usize| {
        let planned = queries_each * questions_needed(spec);
        CountQuery::best(planner, goal.rows, planned).filter(|_| can_filter)
    };
    let paired = match count(2) {
        Some(count) if matches!(count.question.form(), Form::Threshold(_)) => None,
        count => count.or_else(|| CountQuery::by_total(planner, goal).filter(|_| can_filter)),
    };
    let mut oracles = [
        count(1)
            .filter(|_| !spec.policy.threshold_after_noise)
            .and_then(|query| BoundaryOracle::by_answers(planner, goal, query))
            .map(boxed),
        paired.and_then(|query| DifferenceOracle::new(planner, goal, query, false)).map(boxed),
        DifferenceOracle::of_histograms(planner, goal).map(boxed),
        ThresholdOracle::new(planner, goal).map(boxed),
    ];
    // One exact pair of histograms does what a whole bisection would; noisy ones do much less.
    oracles.rotate_right((!spec.policy.is_exact() && !can_filter).into());
    oracles.into_iter().flatten().collect()
}
