//! What a check found besides its verdict.

use spillcheck_game::{AttackerResult, EpsilonAudit, PolicyResult, WeakGroups};
use spillcheck_referee::{Verdict, Weakness};

use super::Text;
use super::advice::percent;
use super::query::Lens;

const MAX_GROUPS: usize = 3;

pub(super) fn further_findings(
    text: &mut Text,
    result: &PolicyResult,
    trials: &[&AttackerResult],
    lens: Lens,
) {
    let strongest = trials.iter().max_by_key(|trial| trial.tally.successes);
    if let Some((trial, group)) = strongest.and_then(|trial| {
        Some((trial, trial.worst_off.as_ref().filter(|group| group.significant)?))
    }) {
        let (value, rate) = (lens.value(&group.value, "value"), percent(group.success_rate));
        text.line(format!(
            "Worst off: targets with {} = {value}. {} won {rate} of their {} games.",
            group.column, trial.attacker, group.trials
        ));
    }
    let partial = trials.iter().max_by(|a, b| a.cells_recovered.total_cmp(&b.cells_recovered));
    if let Some(trial) =
        partial.filter(|_| result.assumptions.cells > 1 && result.verdict != Verdict::Leak)
    {
        let (cells, share, chance) = (
            result.assumptions.cells,
            percent(trial.cells_recovered),
            percent(result.assumptions.cell_baseline),
        );
        text.line(format!("A win takes all {cells} cells of the secret. {} got {share} of them, where chance gets {chance}.", trial.attacker));
    }
    result.epsilon.iter().for_each(|promise| epsilon(text, promise));
    result.weak_groups.iter().for_each(|weak| weak_groups(text, weak, lens));
}

fn epsilon(
    text: &mut Text,
    &EpsilonAudit { promised, measured_lower_bound, meets_max_advantage }: &EpsilonAudit,
) {
    let broken = if measured_lower_bound > promised { ", WHICH BREAKS THE PROMISE" } else { "" };
    text.line(format!("Privacy: ε = {promised} is promised, and the games show at least {measured_lower_bound:.2}{broken}."));
    text.line(format!(
        "  At ε = {meets_max_advantage} or less, no attacker at all can pass the allowed advantage."
    ));
}

fn weak_groups(text: &mut Text, weak: &WeakGroups, lens: Lens) {
    if weak.groups.is_empty() {
        return;
    }
    let (dominated, uniform, at_least) =
        (weak.dominated, weak.uniform, if weak.complete { "" } else { "at least " });
    let (groups, share) = (plural(dominated), if uniform == 1 { "shares" } else { "share" });
    text.line(format!(
        "In your real values, the policy answers for {at_least}{dominated} {groups} that one person dominates and {uniform} that {share} one value:"
    ));
    let count = |people: usize| if lens.hidden { "<count>".into() } else { people.to_string() };
    let listed = if lens.hidden { MAX_GROUPS } else { 4 * MAX_GROUPS };
    let rows = weak.groups.iter().map(|group| {
        let finding = match &group.weakness {
            Weakness::Dominated(_) if lens.hidden => format!("one holds most of {}", group.column),
            Weakness::Dominated(share) => {
                format!("one holds {} of {}", percent(*share), group.column)
            }
            Weakness::Uniform(value) => {
                format!("all have {} = {}", group.column, lens.value(value, "value"))
            }
        };
        vec![
            lens.filter(&group.filter, false),
            format!("of {} people, {finding}", count(group.people)),
        ]
    });
    // With values hidden, groups over the same columns read alike, and share a line.
    let mut merged: Vec<(Vec<String>, usize)> = Vec::new();
    for row in rows {
        match merged.iter_mut().find(|(own, _)| *own == row) {
            Some((_, times)) => *times += 1,
            None => merged.push((row, 1)),
        }
    }
    let rest: usize = merged.iter().skip(listed).map(|(_, times)| times).sum();
    text.table(merged.into_iter().take(listed).map(|(mut row, times)| {
        row.extend(lens.hidden.then(|| format!("({times} {})", plural(times))));
        row
    }));
    if rest > 0 {
        text.line(format!("  and {rest} more"));
    }
}

fn plural(groups: usize) -> &'static str {
    if groups == 1 { "group" } else { "groups" }
}
