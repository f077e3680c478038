//! What one reply says for certain of the size of a group, or of its total.

use spillcheck_inference::Bounds;
use spillcheck_protocol::{Actor, Form, GameSpec, Observation, Policy, Reason, SmallGroups};

use crate::resolved::{ResolvedGroup, ResolvedQuery, is_judged_after_noise};

/// The total behind a part's answer: its count, or its sum in codes.
pub(super) fn total(spec: &GameSpec, request: &ResolvedQuery, part: &ResolvedGroup) -> Bounds {
    let (aggregate, rows) = (request.question().aggregate(), part.contributors.len());
    if part.unexplained || part.zeroed && !aggregate.is_count() {
        return Bounds::ANY;
    }
    part.observation.total(
        aggregate,
        rows,
        spec.policy.perturbation(aggregate).distortion(),
        spec.scale_of(aggregate),
    )
}

/// The number of a part's contributors, where the asker does not know it: from a count, and from
/// what `min_group_size` did with any request.
pub(super) fn count(spec: &GameSpec, request: &ResolvedQuery, part: &ResolvedGroup) -> Bounds {
    let bounds = count_by_policy(spec, request, part);
    // A system may refuse for reasons that probing did not find.
    let is_misread = spec.claimed.is_some() && !bounds.contains(part.contributors.len() as i128);
    if is_misread { Bounds::ANY } else { bounds }
}

fn count_by_policy(spec: &GameSpec, request: &ResolvedQuery, part: &ResolvedGroup) -> Bounds {
    let (policy, question) = (&spec.policy, request.question());
    let counted =
        if question.aggregate().is_count() { total(spec, request, part) } else { Bounds::ANY };
    let least = policy.min_group_size as i128;
    // A noisy system may have a noisy threshold too. Only a stated one is taken for certain.
    let is_unsure = policy.perturbation(question.aggregate()).is_noisy()
        && spec.stated().min_group_size != policy.min_group_size;
    if is_unsure {
        return Bounds::ANY;
    }
    if least == 0
        || request.exchange.actor == Actor::Owner
        || policy.privacy.is_some()
        || is_judged_after_noise(question, policy)
    {
        return counted;
    }
    // A few people may have any number of rows.
    let small = Bounds { low: None, high: (!spec.has_unit).then_some(least - 1) };
    let zeroes = policy.small_groups == SmallGroups::Zero;
    match part.observation {
        _ if is_refused_as_small(policy, request, part) => {
            small.meet(Bounds { low: policy.allow_empty.then_some(1), high: None })
        }
        Observation::Withheld | Observation::Refusal(_) => Bounds::ANY,
        seen if zeroes && seen == question.form().observation(Some(0.into())) => {
            counted.hull(small)
        }
        _ if policy.allow_empty && counted.contains(0) => counted,
        _ => counted.meet(Bounds::at_least(least)),
    }
}

/// Whether a part was certainly kept back for being too small.
fn is_refused_as_small(policy: &Policy, request: &ResolvedQuery, part: &ResolvedGroup) -> bool {
    match request.question().form() {
        Form::Top(_) => false,
        Form::Histogram | Form::Groups => {
            request.exchange.value().is_some()
                && part.observation == Observation::Withheld
                && policy.secondary_suppression == Some(false)
                && !policy.protect_complement
                && (policy.dominance.is_none()
                    || request.question().aggregate().operand().is_none())
        }
        Form::Number | Form::Threshold(_) => {
            part.observation == Observation::Refusal(Reason::MinGroupSize)
        }
    }
}
