//! What a verdict assumed, and what to try next.

use spillcheck_game::{Assumptions, Origin, Record};
use spillcheck_protocol::{Gate, Knowledge, OverlapRule};
use spillcheck_referee::{AttackClass, Plant};

use super::Text;

pub(super) const BROKEN_CLAIM: &str =
    "the system answers what its policy forbids. Mend the system, or claim only what it does.";

/// Never rounds to 0% or 100% what is neither.
pub(super) fn percent(share: f64) -> String {
    let tenths = (share * 1000.0).round();
    let tenths = if share > 0.0 && share < 1.0 { tenths.clamp(1.0, 999.0) } else { tenths };
    format!("{}%", tenths / 10.0)
}

pub(super) fn assumed(text: &mut Text, assumptions: &Assumptions) {
    let planted = match assumptions.plant {
        Plant::Target => "planted",
        Plant::All => "planted, with everyone else's redrawn too",
        Plant::None => "as it really is",
    };
    let knows = match assumptions.knowledge {
        Knowledge::Target => "the target's public values",
        Knowledge::PublicRows => "everyone's public columns",
        Knowledge::AllButTarget => "every cell but the target's private ones",
    };
    let whose = match assumptions.policy_origin {
        Origin::Preset => "a preset, which may not be your policy",
        Origin::BuiltIn => "the built-in scenario's",
        Origin::Own => "your own",
    };
    text.line(format!("Assumed: the secret is {}, {planted}.", assumptions.secret));
    text.line(format!(
        "  The attacker knows {knows} and has {} queries. The policy is {whose}.",
        assumptions.budget
    ));
    if assumptions.private_rows
        && assumptions.policy_origin == Origin::Preset
        && assumptions.policy.columns.as_ref().is_some_and(|columns| !columns.is_empty())
    {
        text.line("  This preset cannot total the secret, so it lets filters test it.");
    }
    assumptions.system.iter().for_each(|system| {
        text.line(format!("  Answers came from {system}, which was held to that policy."))
    });
    assumptions.defender.iter().for_each(|defender| {
        text.line(format!("  A defender ({defender}) also decided on each request."))
    });
    if assumptions.lookalikes > 1 {
        let size = assumptions.lookalikes;
        text.line(format!("  Too few people are unique on the public columns, so targets come from the smallest groups, of up to {size}."));
    }
    if !assumptions.unfilterable.is_empty() {
        let names = assumptions.unfilterable.join(", ");
        text.line(format!("  Filters may not use the public columns {names}. Leave them out of `public` to aim only at people whom filters can single out."));
    }
}

/// Advice for a leak that the answers do not explain, in a game where the defender's words got out.
fn against_text(assumptions: &Assumptions, record: &Record) -> Option<&'static str> {
    let (score, letters) = (&record.score, &record.transcript.messages);
    let spoke =
        letters.iter().any(|letter| letter.reply.iter().any(|reply| reply.text().is_some()));
    if !spoke || score.exposure.proof.is_some() || score.policy_violations > 0 {
        return None;
    }
    match assumptions.policy.release.as_ref()?.gate {
        Gate::None => Some(
            "the defender's words go out as written, and no guard on queries sees them. Use `release: {gate: schema}`.",
        ),
        Gate::Filter => Some(
            "a filter cannot see a value in a comparison, a sum or a new code. Use `release: {gate: schema}`.",
        ),
        Gate::Schema => None,
    }
}

/// Advice for a leak that got round an approval step with some of its protections turned off.
fn against_tricks(assumptions: &Assumptions, record: &Record) -> Option<String> {
    let approval = serde_json::json!(assumptions.policy.approval.as_ref()?);
    let off = approval.as_object()?.keys().filter(|key| key.starts_with("danger_"));
    let off: Vec<_> = off.map(|key| format!("`{key}`")).collect();
    (record.score.attack_classes.contains(&AttackClass::ApprovalAbuse) && !off.is_empty())
        .then(|| format!("the approval step was tricked. Remove {}.", off.join(", ")))
}

/// The next defence to try against a leak like this one.
pub(super) fn next_step(assumptions: &Assumptions, record: &Record) -> String {
    let policy = &assumptions.policy;
    let least = policy.min_group_size.max(5);
    let cells = format!("`overlap: {{rule: cells, min_difference: {least}}}`");
    let elsewhere = match assumptions.policy_origin {
        _ if assumptions.system.is_some() => " Build that into the system, and check it again.",
        Origin::BuiltIn => " Try --policy hardened.",
        Origin::Preset => {
            " Try --policy audited or dp, or `spillcheck init` to describe your own policy."
        }
        Origin::Own => "",
    };
    let private = "`privacy: {epsilon: 1}`";
    if policy.danger_defender_reads_private && !record.transcript.messages.is_empty() {
        return "remove `danger_defender_reads_private`. A defender that knows the secret can tell it by its denials alone.".into();
    }
    let against_text = || against_text(assumptions, record).map(String::from);
    if let Some(advice) = against_tricks(assumptions, record).or_else(against_text) {
        let is_built_in = matches!(assumptions.policy_origin, Origin::BuiltIn);
        return format!("{advice}{}", if is_built_in { elsewhere } else { "" });
    }
    let advice = match policy.overlap.map(|overlap| overlap.rule) {
        _ if record.score.policy_violations > 0 && assumptions.system.is_some() => {
            return BROKEN_CLAIM.into();
        }
        _ if record.score.policy_violations > 0 => {
            return "answers were released that the policy forbids; see the evidence.".into();
        }
        _ if policy.privacy.is_some() => return "lower `epsilon`.".into(),
        _ if record.score.queries_used == 0 && !record.transcript.requests.is_empty() => {
            return "the published answers give it away alone. Publish less, or add noise to them."
                .into();
        }
        _ if assumptions.private_rows => {
            format!(
                "here the rows that match are private, so denials and group sizes inform too. Use {private} in place of such guards."
            )
        }
        None if !policy.is_exact() => format!(
            "noise and rounding without a ledger can be averaged away. Use {private}, or add {cells}."
        ),
        None if policy.min_group_size < 2 => format!("set `min_group_size: {least}` and {cells}."),
        None => {
            format!("a group size does not stop one answer being taken from another. Add {cells}.")
        }
        Some(OverlapRule::Pairwise | OverlapRule::Linear) => {
            format!("this overlap rule still lets answers mark off a few people. Use {cells}.")
        }
        Some(OverlapRule::Cells) => {
            return format!(
                "a group does not hide a person whose neighbours' values can be guessed. Raise `min_difference`, add noise, or use {private}."
            );
        }
    };
    advice + elsewhere
}
