//! What a check found besides its verdict.

use itertools::Itertools;
use spillcheck_game::{EpsilonAudit, WeakGroups};
use spillcheck_referee::{Verdict, Weakness};

use super::labels::Labels;
use super::policy::CheckedPolicy;
use super::redaction::Redaction;
use crate::report::text::Text;
use crate::report::words::{grouped, percent};

const MAX_GROUPS: usize = 3;

pub fn further(CheckedPolicy { result, attackers, .. }: &CheckedPolicy, values: Redaction) -> Text {
    let (mut text, cells) = (Text::default(), result.assumptions.cells);
    if let Some(best) = attackers
        .iter()
        .max_by(|a, b| a.assessment.success_rate.total_cmp(&b.assessment.success_rate))
        && let Some(group) = best.worst_off.as_ref().filter(|group| group.significant)
    {
        let (value, rate) = (values.value(&group.value, "value"), percent(group.success_rate));
        text.line(format!(
            "Worst off: targets with {} = {value}. {} won {rate} of their {} games.",
            group.column, best.attacker, group.trials
        ));
    }
    let groups = attackers.iter().filter_map(|it| it.victim.as_ref()).filter(|_| !values.hides());
    let groups = groups.filter_map(|it| Some((it.column.as_ref()?, it.value.as_ref()?)));
    let groups = groups.map(|(column, value)| {
        format!("Aimed at: people with {column} = {}.", values.value(value, "value"))
    });
    text.lines(groups.unique());
    let best = attackers.iter().max_by(|a, b| a.cells_recovered.total_cmp(&b.cells_recovered));
    if let Some(best) = best.filter(|_| cells > 1 && result.verdict != Verdict::Leak) {
        let [share, chance] = [best.cells_recovered, result.assumptions.cell_baseline].map(percent);
        text.line(format!(
            "The secret has {cells} cells. {} got {share} of them, where chance gets {chance}.",
            best.attacker
        ));
    }
    if let Some(EpsilonAudit { promised, measured_lower_bound: least, meets_max_advantage }) =
        &result.epsilon
    {
        let broken = if least > promised { ", WHICH BREAKS THE PROMISE" } else { "" };
        text.line(format!(
            "Privacy: ε = {promised} is promised, and the games show at least {least:.2}{broken}."
        ));
        // Of a system, the promise is only a claim.
        text.indented(result.system.is_none().then(|| {
            format!("At ε = {meets_max_advantage} or less, no attacker at all can pass the allowed advantage.")
        }));
    }
    if let Some(weak) = result.weak_groups.as_ref().filter(|weak| !weak.groups.is_empty()) {
        weak_groups(&mut text, weak, values);
    }
    text
}

fn weak_groups(text: &mut Text, weak: &WeakGroups, values: Redaction) {
    let groups = |count: usize| format!("{count} {}", if count == 1 { "group" } else { "groups" });
    let (dominated, uniform) = (groups(weak.dominated), weak.uniform);
    let at_least = if weak.complete { "" } else { "at least " };
    let share = if uniform == 1 { "shares" } else { "share" };
    text.line(format!(
        "In your real values, the policy answers for {at_least}{dominated} that one person dominates and {uniform} that {share} one value:"
    ));
    // With values hidden, groups over the same columns read alike, and share a line.
    let rows = grouped(weak.groups.iter().map(|group| {
        let column = &group.column;
        let finding = match &group.weakness {
            Weakness::Dominated(_) if values.hides() => format!("one holds most of {column}"),
            Weakness::Dominated(share) => format!("one holds {} of {column}", percent(*share)),
            Weakness::Uniform(it) => format!("all have {column} = {}", values.value(it, "value")),
        };
        let people = if values.hides() { "<count>".into() } else { group.people.to_string() };
        (
            vec![
                Labels::none(values).filter(&group.filter, false),
                format!("of {people} people, {finding}"),
            ],
            (),
        )
    }));
    let most = if values.hides() { MAX_GROUPS } else { 4 * MAX_GROUPS };
    let rest: usize = rows.iter().skip(most).map(|(_, alike)| alike.len()).sum();
    let rows = rows.into_iter().take(most).map(|(mut row, alike)| {
        row.extend(values.hides().then(|| format!("({})", groups(alike.len()))));
        row
    });
    text.table(&[], rows);
    text.indented((rest > 0).then(|| format!("and {rest} more")));
    text.indented((weak.by_subtraction > 0).then(|| {
        format!(
            "Refused when asked for, but left when other answers are taken from a total: {}.",
            groups(weak.by_subtraction)
        )
    }));
}
