//! What one reply says for certain about the true sum or count behind it.

use spillcheck_inference::Bounds;
use spillcheck_protocol::{
    Actor, Aggregate, Distribution, MEAN_PLACES, Policy, Question, Reason, Reply, SmallGroups,
    Terms,
};
use spillcheck_table::{Decimal, Value};

use crate::answers::{Asked, Part, answer_for};

/// The sum of a part's contributors, in codes of `scale`, from a sum or mean of known rows.
pub(super) fn sum(policy: &Policy, request: &Asked, part: &Part, scale: u16) -> Bounds {
    match request.question().aggregate() {
        Aggregate::Count(_) => Bounds::ANY,
        _ if part.zeroed => Bounds::ANY,
        Aggregate::Sum(_) => measured(policy, request, part, scale),
        Aggregate::Mean(_) => {
            let fine = 10i128.pow(MEAN_PLACES.into());
            // Noise is added to a mean that was first rounded to its column's precision.
            let mean = match policy.is_noisy() {
                true => widened(measured(policy, request, part, scale).times(fine), fine / 2),
                false => measured(policy, request, part, scale + MEAN_PLACES),
            };
            widened(mean.times(2), 1).times(part.contributors.len() as i128).divided(2 * fine)
        }
    }
}

/// The number of a part's contributors, where the asker does not know it: from a count, and from
/// what `min_group_size` did with any request.
pub(super) fn count(terms: &Terms, request: &Asked, part: &Part) -> Bounds {
    let bounds = count_by_policy(terms, request, part);
    // A system may refuse for reasons that probing did not find.
    let is_misread = terms.claimed.is_some() && !bounds.contains(part.contributors.len() as i128);
    if is_misread { Bounds::ANY } else { bounds }
}

fn count_by_policy(terms: &Terms, request: &Asked, part: &Part) -> Bounds {
    let (policy, question) = (&terms.policy, request.question());
    let counted = match question.aggregate() {
        Aggregate::Count(_) => measured(policy, request, part, 0),
        _ => Bounds::ANY,
    };
    let least = policy.min_group_size as i128;
    // A noisy system may have a noisy threshold too. Only a stated one is taken for certain.
    let is_unsure = policy.is_noisy() && terms.stated().min_group_size != policy.min_group_size;
    if is_unsure {
        return Bounds::ANY;
    }
    if least == 0 || request.exchange.actor == Actor::Owner || policy.privacy.is_some() {
        return counted;
    }
    // A few people may have any number of rows.
    let small = Bounds { low: None, high: (!terms.has_unit).then_some(least - 1) };
    let zeroes = policy.small_groups == SmallGroups::Zero;
    match &part.released {
        None if !is_refused_as_small(policy, request) => Bounds::ANY,
        None => small.meet(Bounds { low: policy.allow_empty.then_some(1), high: None }),
        Some(value) if zeroes && *value == answer_for(question, Some(0.into())) => {
            counted.hull(small)
        }
        Some(_) if policy.allow_empty && counted.contains(0) => counted,
        Some(_) => counted.meet(Bounds::at_least(least)),
    }
}

/// Whether a part of this request that has no value was certainly too small.
fn is_refused_as_small(policy: &Policy, request: &Asked) -> bool {
    match request.question() {
        Question::TopK { .. } => false,
        Question::Histogram { .. } => {
            request.exchange.value().is_some()
                && policy.secondary_suppression == Some(false)
                && !policy.protect_complement
        }
        _ => request.exchange.reply.as_ref().and_then(Reply::reason) == Some(Reason::MinGroupSize),
    }
}

/// The aggregate before threshold, rounding and noise, in codes of `scale`.
fn measured(policy: &Policy, request: &Asked, part: &Part, scale: u16) -> Bounds {
    let noise = match policy.noise {
        _ if !policy.is_noisy() => Some(0),
        Some(noise) if noise.distribution == Distribution::Uniform && policy.privacy.is_none() => {
            Some(noise.scale.ceil_at(scale))
        }
        _ => None,
    };
    let Some(noise) = noise.filter(|_| !part.unexplained) else { return Bounds::ANY };
    let step = policy.rounding.unwrap_or_default();
    // The first code that is rounded to the multiple `number`, or above.
    let first = |number: Decimal| Some(number.checked_sub(step.divided(2, 1)?)?.ceil_at(scale));
    let before = |number: Decimal| first(number)?.checked_sub(1);
    let noisy = match (&part.released, request.question()) {
        (Some(Value::Bool(reached)), Question::Thresholded { threshold, .. }) => {
            let nearest = policy.rounded(*threshold);
            let needed =
                if nearest < *threshold { nearest.checked_add(step) } else { Some(nearest) };
            match reached {
                true => Bounds { low: needed.and_then(first), high: None },
                false => Bounds { low: None, high: needed.and_then(before) },
            }
        }
        (Some(Value::Number(number)), _) if policy.rounding.is_some() => {
            Bounds { low: first(*number), high: number.checked_add(step).and_then(before) }
        }
        (Some(Value::Number(number)), _) => {
            Bounds::between(number.floor_at(scale), number.ceil_at(scale))
        }
        _ => Bounds::ANY,
    };
    widened(noisy, noise)
}

fn widened(bounds: Bounds, by: i128) -> Bounds {
    bounds.plus(Bounds::between(-by, by))
}
