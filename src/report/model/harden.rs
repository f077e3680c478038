//! The report of `harden`.

use std::path::Path;

use itertools::Itertools;
use spillcheck_game::{Change, Choice, Hardened};
use spillcheck_referee::Verdict;

use super::card::{Card, rule};
use super::redaction::Redaction;
use super::report::{Command, Point, Report};
use super::{check, untested};
use crate::report::text::{printable, quoted};
use crate::report::words::{listed, percent};

const MAX_LOST: usize = 6;
const CARRY_OVER: &str = "Carry these rules into your own service, and verify them there.";

pub fn report(scenario: &str, hardened: &Hardened, min_useful: f64, out: &Path) -> Report {
    let (tried, least) = (&hardened.frontier, percent(min_useful));
    let mut report = passed(hardened).unwrap_or_else(|| none_passed(scenario, hardened, &least));
    let as_it_is = tried.iter().find(|it| it.changes.is_empty() && it.verdict == Verdict::Leak);
    if let Some((card, point)) = report.verdicts.first_mut().zip(as_it_is) {
        card.finding.insert_str(0, &format!("The policy as it is leaks to `{}`. ", point.attacker));
    }
    report.not_tested.insert(0, format!(
        "Policies outside a fixed list of variations on yours, any that preserve under {least} of the useful work, and most that are less useful than one that passed."
    ));
    report.folder = Some(out.into());
    report.closing.push(format!("The report is {}.", report.path("report.html")));
    let key = |it: &Change| setting(it).unwrap_or(format!("no {}", it.key));
    let frontier = tried.iter().map(|point| Point {
        name: match point.changes.as_slice() {
            [] => "as it is".into(),
            changes => changes.iter().map(key).join(", "),
        },
        status: point.verdict.into(),
        useful_work_preserved: point.useful_work_preserved,
        attacker: point.attacker.clone(),
        advantage: point.advantage,
        advantage_ci: point.advantage_ci,
        max_advantage: hardened.assumptions.max_advantage,
    });
    Report { command: Command::Harden, seed: hardened.seed, frontier: frontier.collect(), ..report }
}

fn passed(hardened: &Hardened) -> Option<Report> {
    let (summary, changes) = (hardened.confirmation.as_ref()?, &hardened.changes);
    let (useful, path) = (percent(hardened.useful_work_preserved?), hardened.policy.as_ref()?);
    let mut report = check::of_summary(summary, &[], false);
    let card = report.verdicts.first_mut()?;
    let fresh = format!("The one that passed was checked on a fresh seed, {}. ", summary.seed);
    card.finding.insert_str(0, &fresh);
    let kind = match hardened.proved {
        true => "This policy is proved: no attacker can pass the allowed advantage.",
        false => "This policy is not proved: it has only held against these attackers.",
    };
    card.remark(kind.into());
    report.closing = card.bracket.iter().cloned().chain([kind.into()]).collect();
    report.closing.push(format!(
        "NO LEAK FOUND, on a fresh seed, with {useful} of the useful work. Changes:"
    ));
    for Change { key, old, new } in changes {
        report.closing.extend(old.iter().map(|value| format!("  - {key}: {value}")));
        report.closing.extend(new.iter().map(|value| format!("  + {key}: {value}")));
    }
    if changes.is_empty() {
        report.headline = match hardened.proved {
            true => "The policy is proved as it is.".into(),
            false => "These attackers found no leak in the policy as it is.".into(),
        };
        report.closing.push("  none".into());
    } else {
        let found = if hardened.proved { "There is a proof for" } else { "No leak was found in" };
        report.headline =
            format!("{found} a changed policy that keeps {useful} of the useful work.");
        let step = |it: &Change| {
            setting(it).map_or(format!("Remove `{}`.", it.key), |new| format!("Set `{new}`."))
        };
        let steps = changes.iter().map(step).join(" ");
        card.advice = format!("{steps} The whole policy is in policy.yaml. {CARRY_OVER}");
    }
    let choices =
        hardened.choices.iter().zip(1..).flat_map(|(it, number)| choice(it, number)).collect_vec();
    card.notes.extend(choices.clone());
    report.closing.extend(choices);
    report.closing.push(format!("Seed {}. Wrote {}. {CARRY_OVER}", hardened.seed, quoted(path)));
    Some(report)
}

/// What a choice changes and costs. All lines but the first are indented.
fn choice(choice: &Choice, number: usize) -> Vec<String> {
    let changes = choice
        .changes
        .iter()
        .map(|it| setting(it).unwrap_or(format!("no {}", it.key)))
        .collect_vec();
    let kind = if choice.proved { "proved" } else { "held against these attackers" };
    let gaps = choice
        .differences_preserved
        .map(|it| format!(", and {} of the gaps and trends", percent(it)));
    let lost = choice
        .lost
        .iter()
        .map(|it| format!("{} ({})", it.question, percent(it.share)))
        .collect_vec();
    let views = choice.views.as_ref().map(|it| format!("  PostgreSQL views: {}.", quoted(it)));
    let lines = [
        format!(
            "Choice {number}, {}, {kind}: keeps {} of the useful work{}.",
            quoted(&choice.policy),
            percent(choice.useful_work_preserved),
            gaps.unwrap_or_default()
        ),
        format!("  Changes: {}.", listed(&changes, usize::MAX)),
        format!("  Loses: {}.", listed(&lost, MAX_LOST)),
        views.unwrap_or_else(|| format!("  No views: {}.", choice.no_views.unwrap_or_default())),
    ];
    lines.iter().map(|it| printable(it)).collect()
}

fn none_passed(scenario: &str, hardened: &Hardened, least: &str) -> Report {
    let Hardened { assumptions, frontier, seed, .. } = hardened;
    let finding = match frontier.len() {
        0 => format!("No policy preserves {least} of the useful work, so none was attacked."),
        all => format!(
            "Policies that preserve {least} of the useful work or more: {all}. Each was attacked, and none was confirmed to have no leak."
        ),
    };
    let advice = match frontier.iter().any(|it| it.verdict == Verdict::Inconclusive) {
        true => "some policies were left unsettled, so raise --trials. Or lower --min-useful.",
        false => "lower --min-useful, or ask less of this table.",
    };
    let (status, values) = (hardened.verdict.into(), Redaction::of(assumptions.real_data, false));
    Report {
        status,
        headline: "No useful policy passed.".into(),
        verdicts: vec![Card::new(scenario, status, finding, advice, assumptions)],
        not_tested: untested::by_any(&[assumptions], false),
        closing: vec![
            format!(
                "NOTHING PASSED: no policy that was tried both preserves {least} of the useful work and has no leak found."
            ),
            format!("Seed {seed}. Next: {advice}"),
        ],
        ..Report::new(Command::Harden, scenario.into(), *seed, values)
    }
}

fn setting(Change { key, new, .. }: &Change) -> Option<String> {
    Some(rule(key, &serde_json::from_str(new.as_deref()?).ok()?))
}
