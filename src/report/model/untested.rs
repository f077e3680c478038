//! What a result says nothing about.

use spillcheck_game::{Assumptions, Origin, Summary, attackers};
use spillcheck_protocol::Knowledge;

use super::{count, named};
use crate::report::check::{absent, trials};

const MAX_NAMES: usize = 12;

pub(super) fn by_check(summary: &Summary) -> Vec<String> {
    // Policies mostly share their gaps, so each gap is told once, with where it applies.
    let mut gaps: Vec<(String, Vec<String>)> = Vec::new();
    for result in &summary.policies {
        let (trials, mut lines) = (trials(summary, result), absent(summary, result));
        let silent = trials.iter().filter(|trial| trial.requests == 0 && trial.attacker != "blind");
        let silent = listed(silent.map(|trial| trial.attacker.as_str()));
        lines.extend(
            silent.map(|names| format!("{names} found nothing to ask, which shows no defence.")),
        );
        lines.extend(trials.iter().filter_map(|trial| {
            let (cause, games) = (trial.first_error.as_ref()?, count(trial.tally.errors));
            Some(format!("{} could not finish {games} of its games: {cause}.", trial.attacker))
        }));
        for line in lines {
            let name = named(&result.scenario, &result.policy);
            match gaps.iter_mut().find(|(known, _)| *known == line) {
                Some((_, names)) => names.push(name),
                None => gaps.push((line, vec![name])),
            }
        }
    }
    let mut lines = by_any(&Vec::from_iter(summary.policies.iter().map(|it| &it.assumptions)));
    lines.extend(
        other_secrets(summary).map(|names| format!("Other columns as the secret: {names}.")),
    );
    let was_tried = |name: &str| {
        summary.results.iter().any(|trial| trial.attacker == name)
            || summary.provenance.not_applicable.iter().any(|entry| entry.attacker == name)
    };
    let built_in = attackers();
    let left_out = built_in.iter().map(|it| it.name.as_str()).filter(|name| !was_tried(name));
    lines.extend(listed(left_out).map(|names| format!("Attackers that were left out: {names}.")));
    lines.extend((!gaps.is_empty()).then(|| "Attackers that could not do their work:".into()));
    lines.extend(gaps.into_iter().map(|(line, names)| match names.len() {
        all if all == summary.policies.len() => format!("  {line}"),
        _ => format!("  {line} (Under {}.)", names.join(", ")),
    }));
    lines
}

pub(super) fn by_any(assumed: &[&Assumptions]) -> Vec<String> {
    let any = |test: fn(&Assumptions) -> bool| assumed.iter().any(|it| test(it));
    let lines = [
        (true, "Attacks that nobody played. Finding no leak does not prove that there is none."),
        (
            any(|it| it.system.is_none()),
            "A running service. These games tested the policy as it is written here.",
        ),
        (
            any(|it| it.policy_origin == Origin::Preset && it.system.is_none()),
            "Your own rules. A preset models a common or published policy.",
        ),
        (
            any(|it| it.system.is_some()),
            "The system's timing, its logs, and the words of its denials.",
        ),
        (true, "Users who pool their answers, or come back for more. Each game had one budget."),
        (
            any(|it| it.knowledge != Knowledge::AllButTarget),
            "An attacker who already knows everyone else's private values.",
        ),
        (any(|it| !it.real_data), "Real rows. A real table may have outliers that these lack."),
    ];
    lines.into_iter().filter(|(applies, _)| *applies).map(|(_, line)| line.into()).collect()
}

/// Who counts as one person, and what an attacker is taken to know, for each scenario.
pub(super) fn roles(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    for inputs in &summary.provenance.inputs {
        let public = inputs.columns.iter().filter(|it| it.role == "public").map(|it| &*it.name);
        let unit = inputs.columns.iter().find(|it| it.unit);
        lines.push(format!(
            "In {}, {}, and the public columns are {}.",
            inputs.scenario,
            unit.map_or("each row is a person".into(), |it| format!(
                "rows that share `{}` are one person",
                it.name
            )),
            listed(public).unwrap_or("none".into())
        ));
    }
    lines.dedup();
    lines
}

fn other_secrets(summary: &Summary) -> Option<String> {
    let columns = || summary.provenance.inputs.iter().flat_map(|inputs| &inputs.columns);
    let secrets: Vec<_> = columns().filter(|it| it.role == "secret").map(|it| &it.name).collect();
    let mut others: Vec<_> =
        columns().filter(|it| !secrets.contains(&&it.name)).map(|it| &*it.name).collect();
    others.sort_unstable();
    others.dedup();
    listed(others.into_iter())
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    match names.len() {
        0 => None,
        1..=MAX_NAMES => Some(names.join(", ")),
        all => Some(format!("{} and {} more", names[..MAX_NAMES].join(", "), all - MAX_NAMES)),
    }
}
