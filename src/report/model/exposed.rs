//! Whom a result is about, and who or what fared worse than the average.

use itertools::Itertools;
use spillcheck_game::{AttackerResult, Exposed, PolicyResult};
use spillcheck_referee::{Assessment, Verdict};

use super::assistant;
use super::policy::CheckedPolicy;
use crate::report::words::{count, people, percent};

/// Sentences that hold no cell.
pub fn remarks(policy: &CheckedPolicy) -> impl Iterator<Item = String> {
    let (result, worst) = (policy.result, |part| worst(&policy.attackers, part));
    let usual = || {
        [worst(cell), worst(victim), Some(counted(result)), wider_tolerances(result)]
            .into_iter()
            .flatten()
            .collect()
    };
    result.assistant.as_ref().map_or_else(usual, |it| assistant::remarks(policy, it)).into_iter()
}

/// Why an attacker's verdict can be worse than its figures over all games suggest.
pub fn qualifier(attacker: &AttackerResult) -> Option<String> {
    let decides = |part: Assessment| {
        part.verdict > Verdict::NoLeakFound && part.verdict == attacker.assessment.verdict
    };
    let by_victim =
        attacker.victim.as_ref().filter(|it| decides(it.assessment)).map(|it| {
            format!("{} against {}", percent(it.assessment.success_rate), people(it.people))
        });
    let by_cell = attacker.worst_cell.as_ref().filter(|it| decides(it.assessment));
    by_victim.or(by_cell.map(|it| format!("{} on one cell", percent(it.assessment.success_rate))))
}

type Part = fn(&AttackerResult) -> Option<(Assessment, String)>;

/// The sentence on the worst of the attackers' parts, unless it is settled as no leak.
fn worst(attackers: &[&AttackerResult], part: Part) -> Option<String> {
    let parts = attackers.iter().filter_map(|it| part(it));
    let (assessment, sentence) = parts.min_by(|(a, _), (b, _)| {
        b.verdict.cmp(&a.verdict).then(b.advantage.total_cmp(&a.advantage))
    })?;
    (assessment.verdict > Verdict::NoLeakFound).then_some(sentence)
}

fn cell(attacker: &AttackerResult) -> Option<(Assessment, String)> {
    let cell = attacker.worst_cell.as_ref()?;
    let column = cell.column.as_ref().map(|name| format!(" (`{name}`)")).unwrap_or_default();
    let sentence = format!(
        "Worst cell: `{}` got cell {}{column} in {} of games, where a blind guess gets it in {}.",
        attacker.attacker,
        cell.cell + 1,
        percent(cell.assessment.success_rate),
        percent(cell.assessment.baseline)
    );
    Some((cell.assessment, sentence))
}

fn victim(attacker: &AttackerResult) -> Option<(Assessment, String)> {
    let victim = attacker.victim.as_ref()?;
    let sharing = victim.column.as_ref().map(|name| format!(" with one value of `{name}`"));
    let sentence = format!(
        "Aimed at {}{}, `{}` won {} of {} fresh games.",
        people(victim.people),
        sharing.unwrap_or_default(),
        attacker.attacker,
        percent(victim.assessment.success_rate),
        count(victim.tally.trials - victim.tally.errors)
    );
    Some((victim.assessment, sentence))
}

fn counted(result: &PolicyResult) -> String {
    let Exposed { people: exposed, of, exact, .. } = result.exposed;
    let about = if exact { "" } else { "about " };
    let exposed = match exposed {
        0 if !exact => format!("Exposed: nobody was found, of {}; not all were tried.", people(of)),
        _ => format!("Exposed: {about}{} of {}.", count(exposed as u64), people(of)),
    };
    match result.targets {
        0 => exposed,
        1 => format!("{exposed} Every game had the same target."),
        targets => format!("{exposed} Targets were drawn from {}.", people(targets)),
    }
}

fn wider_tolerances(result: &PolicyResult) -> Option<String> {
    let mut rates = result.wider_tolerances.iter().map(|it| {
        let blind = it.baseline.map(|rate| format!(" (blind: {})", percent(rate)));
        format!("{} at {} times{}", percent(it.success_rate), it.times, blind.unwrap_or_default())
    });
    (!result.wider_tolerances.is_empty())
        .then(|| format!("With a wider tolerance, the best guesses win {}.", rates.join(" and ")))
}
