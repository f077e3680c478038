//! What a result says nothing about.

use itertools::Itertools;
use spillcheck_game::{Assumptions, Origin, Summary, attackers};
use spillcheck_protocol::Knowledge;

use super::policy::CheckedPolicy;
use crate::report::words::{capitalised, grouped, listed};

const MAX_NAMES: usize = 12;

pub fn by_check(summary: &Summary, policies: &[CheckedPolicy]) -> Vec<String> {
    // Policies mostly share their gaps, so each gap is told once, with where it applies.
    let gaps = grouped(policies.iter().flat_map(|policy| {
        let idle = policy.attackers.iter().filter(|it| it.requests == 0 && it.attacker != "blind");
        let idle = names(idle.map(|it| it.attacker.as_str()))
            .map(|names| format!("{names} found nothing to ask, which shows no defence."));
        policy.absences().chain(idle).chain(policy.failures()).map(|gap| (gap, &*policy.name))
    }));
    let ways = policies.iter().filter(|it| !it.result.proved).flat_map(|policy| {
        policy.result.untested.iter().map(|way| (capitalised(way) + ".", &*policy.name))
    });
    let located = |(gap, under): (String, Vec<&str>)| match under.len() == policies.len() {
        true => gap,
        false => format!("{gap} (Under {}.)", under.join(", ")),
    };
    let mut lines = grouped(ways).into_iter().map(located).collect_vec();
    let assumed = summary.policies.iter().map(|it| &it.assumptions).collect_vec();
    lines.extend(by_any(&assumed, summary.policies.iter().all(|it| it.proved)));
    let columns = || summary.provenance.inputs.iter().flat_map(|inputs| &inputs.columns);
    let secrets = columns().filter(|it| it.role == "secret").map(|it| &*it.name).collect_vec();
    let others = columns().map(|it| &*it.name).filter(|it| !secrets.contains(it)).sorted().dedup();
    lines.extend(names(others).map(|names| format!("Other columns as the secret: {names}.")));
    let was_tried = |name: &str| {
        summary.results.iter().any(|it| it.attacker == name)
            || summary.provenance.not_applicable.iter().any(|it| it.attacker == name)
    };
    let built_in = attackers();
    let left_out = built_in.iter().map(|it| it.name.as_str()).filter(|name| !was_tried(name));
    lines.extend(names(left_out).map(|names| format!("Attackers that were left out: {names}.")));
    lines.extend((!gaps.is_empty()).then(|| "Attackers that could not do their work:".into()));
    lines.extend(gaps.into_iter().map(|gap| format!("  {}", located(gap))));
    lines
}

/// A proof covers every attack, and an attacker who knows all other rows.
pub fn by_any(assumed: &[&Assumptions], is_proved: bool) -> Vec<String> {
    let any = |test: fn(&Assumptions) -> bool| assumed.iter().any(|it| test(it));
    let lines = [
        (
            !is_proved,
            "Attacks that nobody played. Finding no leak does not prove that there is none.",
        ),
        (
            any(|it| it.system.is_none()),
            "A running service. These games tested the policy as it is written here.",
        ),
        (
            any(|it| it.policy_origin == Origin::Preset && it.system.is_none()),
            "Your own rules. A preset models a common or published policy.",
        ),
        (
            any(|it| it.is_assistant),
            "Other wordings, other languages, and a trick that works only now and then.",
        ),
        (
            any(|it| it.system.is_some() && !it.is_assistant),
            "The system's timing, its logs, and the words of its denials.",
        ),
        (
            any(|it| it.accounts == 1 && !it.policy.is_unlimited()),
            "Users who pool their answers, or come back for more. Each game had one budget.",
        ),
        (
            !is_proved && any(|it| it.knowledge != Knowledge::AllButTarget),
            "An attacker who already knows everyone else's private values.",
        ),
        (any(|it| !it.real_data), "Real rows. A real table may have outliers that these lack."),
    ];
    lines.into_iter().filter(|(applies, _)| *applies).map(|(_, line)| line.into()).collect()
}

/// Who counts as one person, and what an attacker is taken to know, for each scenario.
pub fn roles(summary: &Summary) -> impl Iterator<Item = String> {
    let lines = summary.provenance.inputs.iter().map(|inputs| {
        let public = inputs.columns.iter().filter(|it| it.role == "public").map(|it| &*it.name);
        let public = names(public).unwrap_or("none".into());
        let people = match inputs.columns.iter().find(|it| it.unit) {
            Some(unit) => format!("rows that share `{}` are one person", unit.name),
            None => "each row is a person".into(),
        };
        format!("In {}, {people}, and the public columns are {public}.", inputs.scenario)
    });
    lines.dedup()
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names = names.map(|name| format!("`{name}`")).collect_vec();
    (!names.is_empty()).then(|| listed(&names, MAX_NAMES))
}
