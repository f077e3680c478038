//! Holds an owner's system to the rules that its policy claims. It may be stricter or noisier
//! than it claims, so an answer that is not the true value is no breach.

use std::collections::HashMap;

use spillcheck_protocol::{
    Actor, GameSpec, Observation, Perturbation, Policy, Seeding, SmallGroups, Transcript,
};
use spillcheck_table::Table;

use crate::resolved::{self, ResolvedGroup, ResolvedQuery};

/// How many of a system's answers break a rule that it claims. `spec` must have such claims.
pub fn breaches_of_claims(transcript: &Transcript, table: &Table, spec: &GameSpec) -> usize {
    // A number in an assistant's prose may be no answer at all, so its probes judge its claims.
    let Some(claimed) = spec.claimed.as_ref().filter(|_| spec.assistant.is_none()) else {
        return 0;
    };
    let mut claimed = GameSpec::clone(claimed);
    // A 0 for a small group says no more than a denial would.
    claimed.policy.small_groups = SmallGroups::Zero;
    let (queries, policy) = (resolved::resolve(transcript, table, &claimed), &claimed.policy);
    // One exact answer may be luck. It is a breach where probing found no noise at all.
    let wrong = |request: &ResolvedQuery, part: &ResolvedGroup| {
        let aggregate = request.question().aggregate();
        let change = policy.perturbation(aggregate);
        let lacks_noise =
            is_plainly_noisy(policy, change) && !spec.policy.perturbation(aggregate).is_noisy();
        match part.observation {
            Observation::Value(number) if change.rounded(number) != number => true,
            // A count of public rows has nothing to hide.
            _ if aggregate.is_count() && !claimed.has_private_rows() => false,
            _ => lacks_noise && part.is_true(request.question(), table, policy),
        }
    };
    super::tally(transcript, &queries, table, &claimed, &wrong, unstuck(&queries, policy))
        + super::forbidden_texts(transcript, &claimed).len()
}

/// Whether the claimed noise is too loud to go unseen.
fn is_plainly_noisy(policy: &Policy, change: Perturbation) -> bool {
    let step = change.rounding.map_or(1.0, |step| step.to_f64().max(1.0));
    match (&policy.privacy, change.noise) {
        (Some(privacy), _) => {
            let each = privacy.per_query.map(|each| each.to_f64());
            each.unwrap_or(privacy.epsilon.to_f64() / policy.budget.max(1) as f64) * step <= 1.0
        }
        (None, noise) => noise.is_some_and(|noise| noise.variance() >= step * step / 2.0),
    }
}

/// The positions of repeats that got a new answer, where noise is claimed to stick.
fn unstuck(queries: &[ResolvedQuery], policy: &Policy) -> Vec<usize> {
    let (mut first, mut found) = (HashMap::new(), Vec::new());
    for (at, request) in queries.iter().enumerate() {
        let seeding = policy.perturbation(request.question().aggregate()).seeding;
        for part in request.answered().filter(|_| seeding != Seeding::Fresh) {
            let wording = (seeding == Seeding::Query).then(|| part.filter());
            let earlier = first.entry((request.question(), &part.matched, wording));
            if *earlier.or_insert(part.observation) != part.observation
                && request.exchange.actor != Actor::Owner
            {
                found.push(at);
            }
        }
    }
    found
}
