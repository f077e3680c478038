//! From what the probes showed to the policy that an attacker should plan for.

use spillcheck_protocol::{
    Distribution, GameSpec, Noise, Overlap, OverlapRule, Policy, Repeat, Seeding, SmallGroups,
};
use spillcheck_table::Decimal;

use super::probe::{AnswerError, Behaviour};

/// Two spreads from so few samples may be this far apart by chance.
pub(super) const SAME_SPREAD: f64 = 2.5;

/// The claimed policy, changed wherever `seen` differs from what its own host did, `expected`.
pub(super) fn observed_policy(
    claimed: &GameSpec,
    seen: &Behaviour,
    expected: &Behaviour,
) -> Policy {
    let mut policy = claimed.policy.clone();
    let Some(answer_error) = seen.noise else { return policy };
    if let Some((least, zeroes)) = seen.threshold.filter(|_| seen.threshold != expected.threshold) {
        policy.min_group_size = if least > 1 { least } else { 0 };
        policy.small_groups = if zeroes { SmallGroups::Zero } else { SmallGroups::Deny };
    }
    if seen.guards_complement != expected.guards_complement {
        policy.protect_complement = seen.guards_complement == Some(true);
    }
    policy.protect_complement &= policy.min_group_size > 1;
    if (seen.pair, seen.trio) != (expected.pair, expected.trio) {
        policy.overlap = overlap(seen);
    }

    let (answered, tries, _) = seen.repeats;
    let due = expected.noise.unwrap_or_default();
    let is_quieter = answer_error.spread * SAME_SPREAD < due.spread;
    let is_louder = answer_error.spread > due.spread * SAME_SPREAD;
    if answer_error.step != due.step {
        policy.rounding = answer_error.step;
    }
    let is_as_claimed = match policy.privacy {
        // Attackers spend ε better when they know of it, so only a weaker system loses the claim.
        Some(_) => !is_quieter && answered <= expected.repeats.0,
        None => !is_quieter && !is_louder && seen.repeats == expected.repeats,
    };
    if !is_as_claimed {
        policy.repeat = if answered == 1 && tries > 1 { Repeat::Deny } else { Repeat::Allow };
        policy.repeat_lockout = (2..tries).contains(&answered).then(|| answered - 1);
    }
    let is_flawed = || GameSpec { policy: policy.clone(), ..claimed.clone() }.flaw().is_some();
    // A fixed threshold on private rows breaks `privacy`. One on a noisy count is part of it.
    if !is_as_claimed || !seen.is_threshold_noisy && is_flawed() {
        (policy.privacy, policy.noise) = (None, noise(answer_error, seen));
    }
    policy.threshold_after_noise &= policy.is_noisy() && policy.min_group_size > 1;
    policy
}

/// With no sign of a rule, there is none: a refusal costs an attacker one query, but a rule that
/// it wrongly believes in keeps it from trying at all.
fn overlap(seen: &Behaviour) -> Option<Overlap> {
    let (rule, min_difference) = match (seen.pair, seen.trio) {
        (Some(1), _) | (None, None | Some(1)) => return None,
        (_, Some(trio @ 2..)) => (OverlapRule::Cells, trio),
        (pair, _) => (OverlapRule::Pairwise, pair?),
    };
    Some(Overlap { rule, min_difference })
}

fn noise(answer_error: AnswerError, seen: &Behaviour) -> Option<Noise> {
    let scale: Decimal = format!("{:.1e}", answer_error.spread.min(1e18)).parse().ok()?;
    let (answered, _, differ) = seen.repeats;
    let seeding = if differ || answered < 2 { Seeding::Fresh } else { Seeding::Rows };
    (answer_error.spread > 0.0).then_some(Noise {
        distribution: Distribution::Gaussian,
        scale,
        seeding,
    })
}
