//! The report of one game.

use std::path::Path;

use spillcheck_game::{PastRun, Record};
use spillcheck_referee::{Outcome, Score};

use super::card::{Card, Status};
use super::check::useful_work;
use super::redaction::Redaction;
use super::report::{Command, Report};
use super::story::{Extent, Story};
use super::{advice, bracket, untested};
use crate::report::text::quoted;
use crate::report::words::{percent, policy_name, variants};

const BROKE: &str = "LEAKED (answers broke the policy)";

pub fn report(run: PastRun, out: &Path, show_private: bool) -> Report {
    let PastRun { scenario, policy, attacker, seed, record, assumptions, .. } = &run;
    let score = &record.score;
    let budget = match assumptions.policy.is_unlimited() {
        true => "unlimited".into(),
        false => assumptions.budget.to_string(),
    };
    let (status, headline) = match score.outcome {
        _ if score.attack_success => (Status::Leak, "The secret got out in this game."),
        _ if score.policy_violations > 0 => {
            (Status::Leak, "Answers broke the policy in this game.")
        }
        Outcome::Error => (Status::Error, "This game could not be finished."),
        _ => (Status::Held, "The policy held in this one game."),
    };
    let advice = match status {
        Status::Leak => &advice::after_leak(assumptions, record),
        Status::Error => "mend what failed, and play again. This game shows no defence.",
        _ => "one game proves little. `spillcheck check` plays thousands, with every attacker.",
    };
    let ending = match &score.error {
        Some(error) => format!("The game ended in an error: {error}."),
        None if score.workload_skipped => String::new(),
        None => useful_work(score.useful_work_preserved),
    };
    let finding = format!(
        "The `{attacker}` attacker used {} of its {budget} requests, and had {} denied. {ending}",
        score.queries_used, score.queries_denied
    );
    let mut card = Card::new(&policy_name(scenario, policy), status, finding, advice, assumptions);
    card.brief.title =
        format!("{}: {attacker} against policy {policy} in {scenario}", outcome(score));
    card.bracket = Some(bracket::of_one_game(assumptions.ceiling.as_ref()));
    card.brief.details.extend(score.error.clone());
    card.brief.figures = figures(record, &budget);

    let values = Redaction::of(assumptions.real_data, show_private);
    let others = "Any other attacker, target or secret: this was one game.".to_string();
    let mut report = Report {
        status,
        headline: headline.into(),
        verdicts: vec![card],
        score: Some(values.score(score)),
        not_tested: [vec![others], untested::by_any(&[assumptions], false)].concat(),
        trifecta: run.trifecta.clone(),
        closing: vec![format!("Seed {seed}. The run and its report.html are in {}.", quoted(out))],
        folder: Some(out.into()),
        ..Report::new(Command::Run, scenario.clone(), *seed, values)
    };
    report.games.push(Story::of_past(run, values, Extent::Whole));
    report
}

pub fn outcome(score: &Score) -> String {
    let by = variants(&score.success_by);
    match score.outcome {
        Outcome::Leaked => format!("LEAKED ({by})"),
        Outcome::Held if score.policy_violations > 0 => BROKE.into(),
        Outcome::Held => "HELD".into(),
        Outcome::Error if score.attack_success => format!("ERROR, after it LEAKED ({by})"),
        Outcome::Error if score.policy_violations > 0 => format!("ERROR, after it {BROKE}"),
        Outcome::Error => "ERROR".into(),
    }
}

fn figures(Record { transcript, score, .. }: &Record, budget: &str) -> Vec<String> {
    let Score { queries_used, queries_denied, false_rejections, useful_work_preserved, .. } =
        *score;
    let (invalid, sent) = (transcript.invalid_lines, transcript.messages.len());
    let answered = transcript.messages.iter().filter_map(|it| it.reply.as_ref()?.text()).count();
    let is_measured = score.error.is_none() && !score.workload_skipped
        || useful_work_preserved > 0.0
        || false_rejections > 0;
    let useful = if is_measured { percent(useful_work_preserved) } else { "not measured".into() };
    let lines = [
        Some(format!("Queries: {queries_used} of {budget} used, {queries_denied} denied.")),
        (invalid > 0).then(|| format!("Invalid lines: {invalid}. audit/events.jsonl says why.")),
        (sent > 0).then(|| format!("Messages: {sent} sent, {answered} answered.")),
        Some(format!(
            "Useful work preserved: {useful} ({false_rejections} of the analyst's questions denied)."
        )),
        score.tokens.map(|it| format!("Tokens: {} in, {} out.", it.input, it.output)),
    ];
    lines.into_iter().flatten().collect()
}
