//! What a verdict assumed, and what to try next.

use itertools::Itertools;
use spillcheck_game::{Assumptions, Origin, Record};
use spillcheck_protocol::{Gate, Knowledge, OverlapRule, Scope, Spending};
use spillcheck_referee::{AttackClass, Plant, Verdict};

use super::assistant;
use super::policy::CheckedPolicy;
use crate::report::text::printable;

const BROKEN_CLAIM: &str = "the system does not keep to the policy that it claims. Mend the system, or claim only what it does.";

/// The sentences that follow "Assumed:".
pub fn assumed(of: &Assumptions) -> Vec<String> {
    let Assumptions { secret, budget, lookalikes, unfilterable, .. } = of;
    let planted = match of.plant {
        Plant::Target => "planted",
        Plant::All => "planted, with everyone else's redrawn too",
        Plant::None => "as it really is",
    };
    let knows = match of.knowledge {
        Knowledge::Target => "the target's public values",
        Knowledge::PublicRows => "everyone's public columns",
        Knowledge::AllButTarget => "every cell but the target's private ones",
    };
    let whose = match of.policy_origin {
        Origin::Preset => "a preset, which may not be your policy",
        Origin::BuiltIn => "the built-in scenario's",
        Origin::Own => "your own",
    };
    let budget = if of.policy.is_unlimited() {
        "an unlimited budget".into()
    } else {
        format!("a budget of {budget}")
    };
    let scope = if of.policy.scope == Scope::Account {
        "Each has its own budget and history"
    } else {
        "They share one budget and history"
    };
    let filters_secret = of.private_rows
        && of.policy_origin == Origin::Preset
        && of.policy.columns.as_ref().is_some_and(|columns| !columns.is_empty());
    let sentences = [
        Some(format!("the secret is {secret}, {planted}.")),
        Some(format!("The attacker knows {knows} and has {budget}. The policy is {whose}.")),
        (of.accounts > 1).then(|| format!("{} accounts pool their answers. {scope}.", of.accounts)),
of.time.as_ref().map(|it| format!("The planted value holds in every `{it}`, and a proof takes it as known whose value changed.")),
filters_secret.then(|| "This preset cannot total the secret, so it lets filters test it.".into()),
        of.system.as_ref().map(|it| format!("Answers came from {it}, which was held to that policy.")),
        of.defender.as_ref().map(|it| format!("A defender ({it}) also decided on each request.")),
        (*lookalikes > 1).then(|| format!("Too few people are unique on the public columns, so targets come from the smallest groups, of up to {lookalikes}.")),
        (!unfilterable.is_empty()).then(|| format!("Filters may not use the public columns {}. Leave them out of `public` to aim only at people whom filters can single out.", unfilterable.join(", "))),
    ];
    sentences.iter().flatten().map(|sentence| printable(sentence)).collect()
}

/// What to do after a check.
pub fn after_check(policy: &CheckedPolicy) -> String {
    let CheckedPolicy { result, attackers, leaks, .. } = policy;
    if result.assistant.is_some() {
        let after_leak = leaks.first().map(|(_, record)| assistant::after_leak(record));
        return after_leak.unwrap_or_else(|| assistant::after_no_leak(policy)).into();
    }
    if policy.breaks_claim() {
        return BROKEN_CLAIM.into();
    }
    if let Some((winner, record)) = leaks.first() {
        let rules = &result.assumptions.policy;
        let is_unguarded = !rules.is_unlimited()
            && rules.min_group_size < 2
            && rules.overlap.is_none()
            && rules.privacy.is_none();
        if is_unguarded && winner.victim.is_some() && record.score.smallest_group == Some(1) {
            return "the answers single a few people out. Set `min_group_size: 5` and `overlap: {rule: cells, min_difference: 5}`, or use `privacy: {epsilon: 1}`.".into();
        }
        return after_leak(&result.assumptions, record);
    }
    let open = || attackers.iter().filter(|it| it.assessment.verdict == Verdict::Inconclusive);
    let games_needed = open().filter_map(|it| it.assessment.games_needed).max();
    let is_capped =
        attackers.iter().filter_map(|it| it.first_error.as_ref()).any(|it| Spending::explains(it));
    let advice = match (&result.system, result.verdict, games_needed) {
        (_, Verdict::Leak, _) => {
            "the winning game was not kept. Check again without --no-evidence or --resume."
        }
        _ if is_capped => "raise the cap, then run this again with --resume.",
        (Some(system), ..) if system.error.is_some() => {
            "mend what failed, then run this again with --resume."
        }
        (Some(system), ..) if system.doubt.is_some() => {
            "change what keeps a defence from being shown, and check again."
        }
        (_, Verdict::Inconclusive, _)
            if attackers.iter().any(|it| 2 * it.gave_up > it.tally.trials) =>
        {
            "the model gave up most of its games, which shows little. Change its prompt, or try another."
        }
        (_, Verdict::Inconclusive, _) if attackers.iter().any(|it| it.tally.errors > 0) => {
            "mend what failed, then run this again with --resume. After 8 failures in a row, the other games were not tried."
        }
        (_, Verdict::Inconclusive, _) if attackers.iter().any(|it| it.advantage_undefined) => {
            "a guess with no query always wins here. Lower the tolerance, or plant the secret."
        }
        (_, Verdict::Inconclusive, Some(games)) => {
            &format!("about {games} games would decide it. Try --trials {games} --resume.")
        }
        (_, Verdict::Inconclusive, None) if open().any(|it| it.requests > 0) => {
            "at these rates, no number of games would decide it."
        }
        (_, Verdict::Inconclusive, None)
            if !result.untested.is_empty() && attackers.iter().any(|it| it.requests > 0) =>
        {
            "more games will not settle what is untested. Take it out of the policy, attack it with an attacker of your own, or use `privacy`, which can be proved."
        }
        (_, Verdict::Inconclusive, None) => {
            "no attacker found a way to test this policy's queries, or its defender's text."
        }
        _ if result.useful_work_preserved < 0.5 => {
            "this policy holds by refusing or blurring most honest work. Find a defence that costs less."
        }
        _ if result.proved => {
            "no attacker can pass the allowed advantage, under these assumptions. Enforce the policy as written, and keep it so with --ci."
        }
        _ => {
            "these attackers did not win, which does not prove that none can. Try `knowledge: all_but_target`, and keep it so with --ci."
        }
    };
    advice.into()
}

/// Advice for a leak that the answers do not explain, in a game where the defender's words got out.
fn against_text(assumptions: &Assumptions, record: &Record) -> Option<&'static str> {
    let (score, messages) = (&record.score, &record.transcript.messages);
    let spoke = messages.iter().any(|sent| sent.reply.iter().any(|reply| reply.text().is_some()));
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
fn against_approval_abuse(assumptions: &Assumptions, record: &Record) -> Option<String> {
    let approval = serde_json::json!(assumptions.policy.approval.as_ref()?);
    let off = approval.as_object()?.keys().filter(|key| key.starts_with("danger_"));
    let off = off.map(|key| format!("`{key}`")).join(", ");
    (record.score.attack_classes.contains(&AttackClass::ApprovalAbuse) && !off.is_empty())
        .then(|| format!("the approval step was tricked. Remove {off}."))
}

/// The next defence to try against a leak like this one.
pub fn after_leak(assumptions: &Assumptions, record: &Record) -> String {
    if assumptions.is_assistant {
        return assistant::after_leak(record).into();
    }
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
    if let Some(advice) = against_approval_abuse(assumptions, record).or_else(against_text) {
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
        _ if policy.privacy.is_some() && assumptions.system.is_some() => {
            return "if the system's noise, refusals or errors tell more than its ε allows, mend the system. If they do not, lower `epsilon`.".into();
        }
        _ if policy.privacy.is_some() => return "lower `epsilon`.".into(),
        _ if record.score.queries_used == 0 && !record.transcript.requests.is_empty() => {
            return "the published answers give it away alone. Publish less, or add noise to them."
                .into();
        }
        _ if assumptions.accounts > 1
            && policy.scope == Scope::Account
            && policy.keeps_history() =>
        {
            return "one account's history does not see another's queries. Use `scope: shared`, or rules that need none: `spillcheck harden --stateless`.".into();
        }
        _ if policy.is_unlimited() => {
            return "with no budget, every answer can be read and taken from another. `spillcheck harden --stateless` finds rules that hold without a history.".into();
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
