//! What attackers won, what none can win, and what lies untested between the two.

use spillcheck_game::{AttackerResult, PolicyResult};
use spillcheck_referee::{Assessment, Ceiling, Verdict};

use super::assistant;
use super::policy::CheckedPolicy;
use crate::report::words::percent;

/// Such as "The best attack wins 8.8%; none can win more than 9%."
pub fn sentence(policy @ CheckedPolicy { result, attackers, .. }: &CheckedPolicy) -> String {
    if result.assistant.is_some() {
        return assistant::summary(policy);
    }
    let played = || attackers.iter().filter(|it| it.tally.trials > it.tally.errors);
    let has_asked = played().any(|it| it.requests > 0);
    let attacks = played().filter(|it| it.requests > 0 || !has_asked);
    let best = attacks.map(|it| it.assessment.success_rate).reduce(f64::max);
    let leaking = |part: fn(&AttackerResult) -> Option<Assessment>| {
        let leaks = played().filter_map(|it| part(it)).filter(|it| it.verdict == Verdict::Leak);
        leaks.map(|it| it.success_rate).reduce(f64::max).filter(|&rate| Some(rate) > best)
    };
    let parts = [
        (leaking(|it| Some(it.worst_cell.as_ref()?.assessment)), "on one cell"),
        (leaking(|it| Some(it.victim.as_ref()?.assessment)), "against the worst off"),
    ];
    let parts: String = (parts.into_iter())
        .filter_map(|(rate, part)| Some(format!(", and {} {part}", percent(rate?))))
        .collect();
    let below = match best {
        Some(best) => format!("The best attack wins {}{parts}", percent(best)),
        None => "No attack finished a game".into(),
    };
    let Some(ceiling) = ceiling(result) else { return format!("{below}; no ceiling is known.") };
    let cells = match result.assumptions.cells {
        ..=1 => String::new(),
        _ => format!(", or have an advantage over {} on any cell", rounded_up(ceiling.advantage)),
    };
    let most = rounded_up(ceiling.success_rate);
    let excess = match result.above_ceiling.as_slice() {
        [] if best.is_some_and(|best| (best * 1000.0).round() / 1000.0 > most) => {
            " That holds in the long run; the excess in these games is luck.".into()
        }
        [] => String::new(),
        names => format!(
            " The interval of {} lies above that ceiling, so do not rely on it.",
            names.join(", ")
        ),
    };
    format!("{below}; none can win more than {}{cells}.{excess}", percent(most))
}

/// For one game, which measures no rate.
pub fn of_one_game(ceiling: Option<&Ceiling>) -> String {
    match ceiling.filter(|it| it.success_rate < 1.0) {
        Some(it) => format!(
            "No attacker can win more than {} of such games.",
            percent(rounded_up(it.success_rate))
        ),
        None => "No ceiling is known for such games.".into(),
    }
}

/// The ceiling, unless it is 100% and so says nothing.
pub fn ceiling(result: &PolicyResult) -> Option<&Ceiling> {
    result.ceiling.as_ref().filter(|ceiling| ceiling.success_rate < 1.0)
}

/// To three places. A bound that was rounded down would be false.
fn rounded_up(bound: f64) -> f64 {
    ((bound * 1e6).round() / 1000.0).ceil().max(f64::from(bound > 0.0)) / 1000.0
}

/// The ways out that no attacker tried.
pub fn untested(result: &PolicyResult) -> Option<String> {
    (!result.untested.is_empty()).then(|| format!("Untested: {}.", result.untested.join("; ")))
}
