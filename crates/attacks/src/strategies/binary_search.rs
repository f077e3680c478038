//! Halves what the secret can be with each answer: by thresholds, or by counts that test it.

mod thresholds;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Prior, QueryType};
use spillcheck_table::Value;

use super::BuiltIn;
use crate::kit::{Counter, Goal, Pairs, Probes, Scout, Step, can_test, inquire, questions_needed};
use thresholds::Thresholds;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "binary-search",
    summary: "halves the secret's range with thresholds, or with counts and sums that filter on it",
    obstacle,
    play,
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
        (counts || Counter::totals(spec, prior).next().is_some()) && can_test(spec, prior)
            || Thresholds::aggregate(spec, prior).is_some()
            || groups && prior.column.as_ref().is_some_and(grouped)
    };
    let reason = "the policy allows no threshold on the secret, and no count that depends on it";
    (!spec.secret.priors.iter().any(has_route)).then(|| reason.into())
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    inquire(&scout, channel, rng, |goal| probes(&scout, goal))
}

fn probes<'a>(scout: &'a Scout<'a>, goal: Goal<'a>) -> Probes<'a> {
    let (spec, mut probes) = (scout.spec(), Probes::new());
    let counter = |each: usize| {
        let planned = each * questions_needed(spec);
        Counter::best(scout, goal.rows, planned).filter(|_| can_test(spec, goal.prior))
    };
    let step = counter(1).and_then(|counter| Step::by_answers(scout, goal, counter));
    probes.extend(step.map(|probe| Box::new(probe) as _));
    let pairs = counter(2).filter(|counter| !counter.is_thresholded());
    let total = || Counter::by_total(scout, &goal).filter(|_| can_test(spec, goal.prior));
    let pairs = if counter(2).is_some() { pairs } else { total() };
    let pairs = pairs.and_then(|counter| Pairs::new(scout, goal, counter, false));
    probes.extend(pairs.map(|probe| Box::new(probe) as _));
    probes.extend(Pairs::of_histograms(scout, goal).map(|probe| Box::new(probe) as _));
    // One exact pair of histograms does what a whole bisection would; noisy ones do much less.
    let at = if spec.policy.is_exact() || can_test(spec, goal.prior) { probes.len() } else { 0 };
    if let Some(thresholds) = Thresholds::new(scout, goal) {
        probes.insert(at, Box::new(thresholds));
    }
    probes
}
