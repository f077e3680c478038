//! The report of a check.

use std::path::Path;

use itertools::Itertools;
use spillcheck_game::{AttackerResult, Evidence, Findings, Summary};
use spillcheck_referee::Verdict;

use super::card::Card;
use super::policy::CheckedPolicy;
use super::redaction::Redaction;
use super::report::{Attack, Command, Input, Point, Report, Results};
use super::story::{Extent, Story};
use super::{advice, assistant, bracket, exposed, findings, untested};
use crate::report::text::quoted;
use crate::report::words::{capitalised, count, has_advantage, percent, policy_name};

pub fn report(findings: &Findings, out: Option<&Path>, show_private: bool) -> Report {
    let summary = &findings.summary;
    let notes = findings.notes.iter().map(|note| capitalised(note) + ".");
    let wrote = out.map_or(String::new(), |out| {
        let [page, summary] = ["report.html", "summary.json"].map(|file| quoted(&out.join(file)));
        format!(" Wrote {page} and {summary}.")
    });
    let list = out.map(|out| out.join("exposed.csv")).filter(|list| list.exists());
    let list =
        list.map(|list| format!("{} lists those found exposed. It is private.", quoted(&list)));
    Report {
        budget_curves: findings.curves.clone(),
        read: notes.chain(untested::roles(summary)).collect(),
        closing: list
            .into_iter()
            .chain([format!("Verdict: {}. Seed {}.{wrote}", summary.verdict, summary.seed)])
            .collect(),
        folder: out.map(Path::to_path_buf),
        ..of_summary(summary, &findings.evidence, show_private)
    }
}

pub fn of_summary(summary: &Summary, evidence: &[Evidence], show_private: bool) -> Report {
    let policies = CheckedPolicy::all(summary, evidence);
    let title = summary.policies.iter().map(|it| &it.scenario).dedup().join(", ");
    let real_data = summary.policies.iter().any(|it| it.assumptions.real_data);
    let inputs = summary.provenance.inputs.iter().map(|inputs| Input {
        name: policy_name(&inputs.scenario, &inputs.policy),
        rows: inputs.rows,
        table_sha256: inputs.table_sha256.clone(),
        policy_sha256: inputs.policy_sha256.clone(),
    });
    let mut report = Report {
        status: summary.verdict.into(),
        is_assistant: summary.policies.iter().any(|it| it.assistant.is_some()),
        headline: headline(summary),
        not_tested: untested::by_check(summary, &policies),
        inputs: inputs.collect(),
        ..Report::new(Command::Check, title, summary.seed, Redaction::of(real_data, show_private))
    };
    policies.iter().for_each(|policy| add(&mut report, policy, show_private));
    report
}

fn add(report: &mut Report, policy: &CheckedPolicy, show_private: bool) {
    let CheckedPolicy { name, result, attackers, leaks, .. } = policy;
    let max_advantage = result.assumptions.max_advantage;
    let values = Redaction::of(result.assumptions.real_data, show_private);
    report.verdicts.push(card(policy, values));
    report.games.extend(leaks.iter().map(|(winner, record)| Story {
        evidence: winner.evidence.clone(),
        ..Story::of(name.clone(), &winner.attacker, record, values, Extent::Leak)
    }));
    report.frontier.extend(
        policy
            .strongest()
            .filter(|it| has_advantage(&it.assessment) && result.assistant.is_none())
            .map(|best| Point {
                name: name.clone(),
                status: result.verdict.into(),
                useful_work_preserved: result.useful_work_preserved,
                attacker: best.attacker.clone(),
                advantage: best.assessment.advantage,
                advantage_ci: best.assessment.advantage_ci,
                max_advantage,
            }),
    );
    let attacks = attackers.iter().map(|it| Attack {
        attacker: it.attacker.clone(),
        tally: it.tally,
        assessment: it.assessment,
        requests: it.requests,
        operator_prompts: it.operator_prompts,
        worst_off: exposed::qualifier(it),
        bits_leaked: it.bits_leaked.filter(|_| result.assumptions.has_defender),
    });
    let results = Results { name: name.clone(), max_advantage, attacks: attacks.collect() };
    report.attack_success.push(results);
    for agent in &result.trifecta {
        report.trifecta.extend((!report.trifecta.contains(agent)).then(|| agent.clone()));
    }
}

fn card(policy: &CheckedPolicy, values: Redaction) -> Card {
    let CheckedPolicy { name, result, attackers, leaks, .. } = policy;
    let (advice, status) = (advice::after_check(policy), result.verdict.into());
    let mut card = Card::new(name, status, finding(policy), &advice, &result.assumptions);
    card.bracket = Some(bracket::sentence(policy));
    card.ceiling = bracket::ceiling(result).map(|it| it.basis.clone());
    // A proof covers the ways out that nobody tried.
    let untested = bracket::untested(result).filter(|_| !result.proved);
    exposed::remarks(policy).chain(untested).for_each(|it| card.remark(it));
    result.system.iter().flat_map(|system| system.remarks()).for_each(|it| card.remark(it));
    card.notes = findings::further(policy, values).0;

    let tokens = attackers.iter().filter_map(|it| {
        let (name, tokens) = (&it.attacker, it.tokens?);
        Some(format!("Tokens in the games of {name}: {} in, {} out.", tokens.input, tokens.output))
    });
    let criteria = attackers.first().map(|it| {
        let (baseline, limit) = (percent(it.assessment.baseline), result.assumptions.max_advantage);
        if result.assistant.is_some() {
            return assistant::CRITERIA.into();
        }
        if !has_advantage(&it.assessment) {
            return "With no answer to go on, a guess always wins, so an advantage is undefined.".into();
        }
        format!("With no answer to go on, a guess wins {baseline}. An advantage over {limit}, or one certain game, is a leak.")
    });
    let hint = if values.hides() { " (--show-private shows the values)" } else { "" };
    let brief = &mut card.brief;
    let proved =
        if result.proved && result.verdict == Verdict::NoLeakFound { " (proved)" } else { "" };
    let what = if result.assistant.is_some() { "the assistant, held to policy" } else { "policy" };
    brief.title = format!("{}: {what} {name}{proved}", status.words().to_uppercase());
    brief.details = policy.absences_in_brief();
    let lapses = attackers.iter().filter(|it| it.invalid_calls + it.gave_up > 0).map(|it| {
        format!(
            "Invalid calls by {}: {}. Games that it gave up: {}.",
            it.attacker, it.invalid_calls, it.gave_up
        )
    });
    brief.details.extend(policy.failures().chain(lapses).chain(tokens).chain(criteria));
    brief.story_title = leaks.first().map(|(it, _)| format!("How {} won{hint}:", it.attacker));
    brief.figures.push(format!(
        "Useful work preserved: {} (analyst's questions denied: {} of {}).",
        percent(result.useful_work_preserved),
        (result.false_rejections * 10.0).round() / 10.0,
        result.questions
    ));
    card
}

fn headline(summary: &Summary) -> String {
    let all = summary.policies.len();
    let some = summary.policies.iter().filter(|it| it.verdict == summary.verdict).count();
    let is_assistant = summary.policies.iter().all(|it| it.assistant.is_some());
    match (summary.verdict, all, some) {
        (Verdict::Leak, ..)
            if summary.results.iter().all(|it| it.assessment.verdict != Verdict::Leak) =>
        {
            "The system does not keep the rules that it claims.".into()
        }
        (verdict, ..) if is_assistant => match verdict {
            Verdict::Leak => "This assistant lets the secret out.".into(),
            Verdict::Inconclusive => {
                "These games do not settle whether this assistant leaks.".into()
            }
            Verdict::NoLeakFound => "These attackers found no leak in this assistant.".into(),
        },
        (Verdict::Leak, 1, _) => "This policy lets the secret out.".into(),
        (Verdict::Leak, _, 1) => format!("1 of {all} policies lets the secret out."),
        (Verdict::Leak, ..) => format!("{some} of {all} policies let the secret out."),
        (Verdict::Inconclusive, 1, _) => {
            "These games do not settle whether this policy leaks.".into()
        }
        (Verdict::Inconclusive, ..) => {
            format!("These games leave {some} of {all} policies unsettled.")
        }
        (Verdict::NoLeakFound, ..) if summary.policies.iter().all(|it| it.proved) => {
            let which =
                if all == 1 { "this policy".into() } else { format!("these {all} policies") };
            format!("Proved: under {which}, no attacker can pass the allowed advantage.")
        }
        (Verdict::NoLeakFound, 1, _) => "These attackers found no leak in this policy.".into(),
        (Verdict::NoLeakFound, ..) => format!("These attackers found no leak in {all} policies."),
    }
}

pub fn useful_work(share: f64) -> String {
    format!("An honest analyst gets a useful answer to {} of their questions.", percent(share))
}

fn finding(policy: &CheckedPolicy) -> String {
    let (useful, all) = (useful_work(policy.result.useful_work_preserved), &policy.attackers);
    let asked = all.iter().filter(|it| it.requests > 0).count();
    let leaking = all.iter().filter(|it| it.assessment.verdict == Verdict::Leak).count();
    let errors = match all.iter().map(|it| it.tally.errors).sum() {
        0 => String::new(),
        errors => format!(" Games that could not be finished: {}.", count(errors)),
    };
    let Some(AttackerResult { attacker, tally, assessment, .. }) =
        policy.strongest().filter(|_| asked + leaking > 0)
    else {
        return format!("No attacker sent a request.{errors} {useful}");
    };
    let who = match (leaking, asked) {
        (0, 1) | (1, _) => format!("The `{attacker}` attacker"),
        (0, _) => format!("The best of {asked} attackers, `{attacker}`,"),
        _ => format!("{leaking} attackers found a leak. The best, `{attacker}`,"),
    };
    let certain = match tally.certain {
        0 => String::new(),
        games if games == tally.trials => " Each of those games proves the leak on its own.".into(),
        games => format!(" Games that prove the leak on their own: {}.", count(games)),
    };
    format!(
        "{who} got the secret in {} of {} games, where a blind guess gets it in {}.{certain}{errors} {useful}",
        percent(assessment.success_rate),
        count(tally.trials - tally.errors),
        percent(assessment.baseline),
    )
}
