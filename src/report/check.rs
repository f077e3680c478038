//! The terminal results of `check` and `test`.

use std::path::Path;

use spillcheck_game::{AttackerResult, Evidence, Findings, PolicyResult, Record, Summary, Tested};
use spillcheck_referee::Verdict;

use super::advice::{BROKEN_CLAIM, assumed, next_step, percent};
use super::findings::further_findings;
use super::game::story;
use super::query::Lens;
use super::{Text, quoted};

pub fn check(findings: &Findings, out: &Path, show_private: bool) -> Text {
    let (mut text, summary) = (Text::default(), &findings.summary);
    for result in &summary.policies {
        policy(&mut text, findings, result, out, show_private);
        text.line("");
    }
    text.line(format!(
        "Verdict: {}. Seed {}. Wrote {} and {}.",
        summary.verdict,
        summary.seed,
        quoted(&out.join("report.html")),
        quoted(&out.join("summary.json"))
    ));
    text
}

fn policy(
    text: &mut Text,
    findings: &Findings,
    result: &PolicyResult,
    out: &Path,
    show_private: bool,
) {
    let summary = &findings.summary;
    let trials = trials(summary, result);
    let verdict = result.verdict.to_string().replace('_', " ").to_uppercase();
    text.line(format!("{verdict}: policy {} on {}", result.policy, result.scenario));
    let bits =
        |trial: &AttackerResult| trial.bits_leaked.filter(|_| result.assumptions.has_defender);
    let header = trials.first().map(|trial| {
        let names = ["attacker", "won", "advantage (95% interval)", "verdict"].into_iter();
        names.chain(bits(trial).map(|_| "bits leaked")).map(String::from).collect()
    });
    let rows = trials.iter().map(|trial| {
        row(trial).into_iter().chain(bits(trial).map(|bits| format!("{bits:.2}"))).collect()
    });
    text.table(header.into_iter().chain(rows));
    absent(summary, result).iter().for_each(|line| text.line(format!("  {line}")));
    for trial in &trials {
        trial
            .first_error
            .iter()
            .for_each(|error| text.line(format!("  {} failed: {error}", trial.attacker)));
    }
    for (trial, tokens) in trials.iter().filter_map(|trial| Some((trial, trial.tokens?))) {
        text.line(format!(
            "  Tokens in the games of {}: {} in, {} out.",
            trial.attacker, tokens.input, tokens.output
        ));
    }
    if let Some(trial) = trials.first() {
        let (baseline, limit) =
            (percent(trial.assessment.baseline), result.assumptions.max_advantage);
        text.line(format!("  With no answer to go on, a guess wins {baseline}. An advantage over {limit}, or one certain game, is a leak."));
    }
    let leak = leaks(&summary.results, &findings.evidence, result).into_iter().next();
    let lens = Lens::new(result.assumptions.real_data, show_private);
    if let Some((trial, record)) = leak {
        text.line(format!(
            "How {} won{}:",
            trial.attacker,
            if lens.hidden { " (--show-private shows the values)" } else { "" }
        ));
        story(text, record, lens);
        trial
            .evidence
            .iter()
            .for_each(|evidence| text.line(format!("  Evidence: {}", quoted(&out.join(evidence)))));
    }
    result.system.iter().flat_map(|system| system.remarks()).for_each(|remark| text.line(remark));
    further_findings(text, result, &trials, lens);
    let (useful, denied) =
        (percent(result.useful_work_preserved), (result.false_rejections * 10.0).round() / 10.0);
    text.line(format!(
        "Useful work preserved: {useful} (analyst's questions denied: {denied} of {}).",
        result.questions
    ));
    assumed(text, &result.assumptions);
    text.line(format!(
        "Next: {}",
        leak.map_or_else(
            || without_leak(result, &trials),
            |(_, record)| next_step(&result.assumptions, record)
        )
    ));
}

pub(super) fn trials<'a>(summary: &'a Summary, result: &PolicyResult) -> Vec<&'a AttackerResult> {
    summary.results.iter().filter(|trial| is_of(result, &trial.scenario, &trial.policy)).collect()
}

pub(super) fn is_of(result: &PolicyResult, scenario: &str, policy: &str) -> bool {
    scenario == result.scenario && policy == result.policy
}

/// A policy's winning games, the clearest first: the strongest attacker's, and among equals the
/// shortest.
pub(super) fn leaks<'a>(
    results: &'a [AttackerResult],
    evidence: &'a [Evidence],
    result: &PolicyResult,
) -> Vec<(&'a AttackerResult, &'a Record)> {
    let all = evidence.iter().map(|evidence| (&results[evidence.result], &evidence.record));
    let mut leaks: Vec<_> =
        all.filter(|(trial, _)| is_of(result, &trial.scenario, &trial.policy)).collect();
    leaks.sort_by_key(|(trial, record)| {
        (std::cmp::Reverse(trial.tally.successes), record.score.queries_used)
    });
    leaks
}

/// Who could not play, a line for each reason.
pub(super) fn absent(summary: &Summary, result: &PolicyResult) -> Vec<String> {
    let mut absent: Vec<(&str, Vec<&str>)> = Vec::new();
    let all = summary.provenance.not_applicable.iter();
    for entry in all.filter(|entry| is_of(result, &entry.scenario, &entry.policy)) {
        match absent.iter_mut().find(|(reason, _)| *reason == entry.reason) {
            Some((_, attackers)) => attackers.push(&entry.attacker),
            None => absent.push((&entry.reason, vec![&entry.attacker])),
        }
    }
    let line = |(reason, attackers): (&str, Vec<&str>)| {
        format!("{} could not play: {reason}.", attackers.join(", "))
    };
    absent.into_iter().map(line).collect()
}

fn row(trial: &AttackerResult) -> Vec<String> {
    let (tally, assessment) = (trial.tally, trial.assessment);
    // Adding zero turns -0 into 0.
    let short = |number: f64| (number * 1000.0).round() / 1000.0 + 0.0;
    let [low, high] = assessment.advantage_ci.map(short);
    let errors =
        if tally.errors > 0 { format!(", {} errors", tally.errors) } else { String::new() };
    let certain =
        if tally.certain > 0 { format!(" (certain in {})", tally.certain) } else { String::new() };
    vec![
        trial.attacker.clone(),
        format!("{} of {}{errors}", percent(assessment.success_rate), tally.trials - tally.errors),
        format!("{:6.3} ({low:.3} to {high:.3})", short(assessment.advantage)),
        format!(
            "{}{certain}{}",
            assessment.verdict,
            if trial.requests == 0 { " (asked nothing)" } else { "" }
        ),
    ]
}

pub(super) fn without_leak(result: &PolicyResult, trials: &[&AttackerResult]) -> String {
    let undecided =
        || trials.iter().filter(|trial| trial.assessment.verdict == Verdict::Inconclusive);
    match &result.system {
        Some(system) if system.policy_violations > 0 => return BROKEN_CLAIM.into(),
        Some(system) if result.verdict != Verdict::Leak && system.error.is_some() => {
            return "mend what failed, then run this again with --resume.".into();
        }
        Some(system) if result.verdict != Verdict::Leak && system.doubt.is_some() => {
            return "change what keeps a defence from being shown, and check again.".into();
        }
        _ if result.verdict == Verdict::Leak => {
            return "the winning game was not kept. Check again without --no-evidence or --resume."
                .into();
        }
        _ => {}
    }
    match (result.verdict, undecided().filter_map(|trial| trial.assessment.games_needed).max()) {
        (Verdict::Inconclusive, _) if trials.iter().any(|trial| trial.tally.errors > 0) => {
            "mend what failed, then run this again with --resume. After 8 failures running, the other games were not tried.".into()
        }
        (Verdict::Inconclusive, Some(games)) => format!("about {games} games would decide it. Try --trials {games} --resume."),
        (Verdict::Inconclusive, None) if undecided().any(|trial| trial.requests > 0) => "at these rates, no number of games would decide it.".into(),
        (Verdict::Inconclusive, None) => "no attacker found a way to test this policy's queries, or its defender's text.".into(),
        _ if result.useful_work_preserved < 0.5 => "this policy holds by refusing or blurring most honest work. Find a defence that costs less.".into(),
        _ => "these attackers did not win, which does not prove that none can. Try `knowledge: all_but_target`, and keep it so with --ci.".into(),
    }
}

pub fn tests(tested: &[Tested], seed: u64) -> Text {
    let mut text = Text::default();
    text.table(tested.iter().map(|test| {
        let least = test
            .expected
            .min_useful
            .map_or(String::new(), |least| format!(" with {} or more", percent(least)));
        vec![
            if test.passed { "ok" } else { "FAILED" }.into(),
            test.scenario.clone(),
            test.policy.clone(),
            format!("{} with {} of useful work", test.verdict, percent(test.useful_work_preserved)),
            if test.passed {
                String::new()
            } else {
                format!("expected {}{least}", test.expected.verdict)
            },
            if test.errors > 0 {
                format!("{} games could not be finished", test.errors)
            } else {
                String::new()
            },
        ]
    }));
    let passed = tested.iter().filter(|test| test.passed).count();
    text.line(format!("Seed {seed}."));
    text.line(format!("{passed} passed, {} failed", tested.len() - passed));
    text
}
