//! Chooses the probes of an attack, and how often to ask them.

use spillcheck_inference::Key;
use spillcheck_protocol::{Briefing, Simulator};
use spillcheck_table::OrderBy;

use super::candidates::{Candidates, questions};
use super::evaluator::{CandidateEvaluator, Script};
use super::shadow::ShadowDatasets;
use super::training::TrainingSet;
use super::{Attack, ShadowSettings};
use crate::infer::NO_TOTAL;

/// One rung of successive halving.
struct Rung {
    /// Divisors of the made-up games, and of the repeats.
    fewer_games: usize,
    fewer_repeats: usize,
    /// A probe with this share of the best signal-to-noise ratio is within sampling error of it.
    about_as_good: f64,
    /// How many probes go on.
    survivors: usize,
}

const RUNGS: [Rung; 3] = [
    Rung { fewer_games: 28, fewer_repeats: 5, about_as_good: 0.5, survivors: 16 },
    Rung { fewer_games: 16, fewer_repeats: 1, about_as_good: 0.65, survivors: 6 },
    Rung { fewer_games: 5, fewer_repeats: 1, about_as_good: 0.8, survivors: 3 },
];
/// More than this would take too long to simulate.
const MAX_QUERIES: usize = 2000;
const FEWEST_RUNG_GAMES: usize = 24;
/// A longer attack must cut the loss to this share to be preferred.
const WORTH_MORE_QUERIES: f64 = 0.98;

/// Why the search cannot play games like this one, if it cannot.
pub fn obstacle(briefing: &Briefing) -> Option<String> {
    let secret = &briefing.terms.secret;
    if secret.has().is_some()
        || briefing.terms.has_periods()
        || briefing.terms.policy.is_unlimited()
    {
        return Some(
            "it does not plan for a `has` secret, a table that changes, or an unlimited budget"
                .into(),
        );
    }
    if secret.cells().count() > 1 || secret.counted().is_some() {
        return Some("it looks for one cell of one person".into());
    }
    let is_text = secret.priors.iter().any(|it| it.kind.scale().is_none() && it.count() > 2);
    let reason = match is_text {
        true => "it looks for a number, or for one of two values",
        false => NO_TOTAL,
    };
    questions(&briefing.terms).is_empty().then(|| reason.into())
}

/// The best attack it can find on the targets of `briefings`, taken together.
/// `games` is how many made-up games each stage looks at.
pub fn search(
    briefings: &[Briefing],
    settings: ShadowSettings,
    simulator: &dyn Simulator,
    games: usize,
    key: Key,
) -> Option<Attack> {
    let spec = &briefings.first()?.terms;
    // Each label given to `derive` is part of the seed, so changing one changes results.
    let (mut rng, budget) = (key.derive("stands").rng(), spec.policy.budget.min(MAX_QUERIES));
    let each = games.div_ceil(briefings.len());
    let shadows: Vec<_> = briefings
        .iter()
        .map(|briefing| ShadowDatasets::new(briefing, settings, each, &mut rng))
        .collect::<Option<_>>()?;
    let candidates = Candidates::new(&shadows, briefings.first()?);
    let evaluator =
        CandidateEvaluator::new(&shadows, &candidates, simulator, spec.secret.priors.first()?);

    // Every probe with no history: which tell anything, and which add to each other?
    let alone: Vec<_> = (0..candidates.probes.len()).map(|probe| Script::of(&[probe], 1)).collect();
    let screened = TrainingSet::joined(evaluator.sample(&alone, games, key.derive("screen")))?;
    let cost = |chosen: &[usize]| evaluator.cost(&Script::of(chosen, 1));
    let (ranked, together) = (screened.ranked(), screened.select(&|chosen| cost(chosen) <= budget));
    let first: Vec<_> =
        ranked.into_iter().filter(|&probe| cost(&[probe]) <= budget).take(1).collect();
    let mut scripts = vec![Script::of(&first, 1), Script::of(&together, 1)];
    if evaluator.repeats_differ(key.derive("repeats")) {
        let best =
            successive_halving(&evaluator, screened.moved(), budget, games, key.derive("heats"));
        let choices = [&best[..best.len().min(1)], &best];
        let affordable = choices.into_iter().filter(|chosen| (1..=budget).contains(&cost(chosen)));
        scripts.extend(affordable.map(|chosen| evaluator.filled(chosen, budget)));
    }

    // Whole attacks, simplest first, each with one history that the guards can remember.
    scripts.order_by_key(|script| (script.probes.len(), evaluator.cost(script)));
    scripts.dedup();
    let samples = evaluator.sample(&scripts, games / 2, key.derive("finals"));
    let mut winner: Option<(f64, Script)> = None;
    for (script, loss) in scripts.into_iter().zip(samples.iter().map(TrainingSet::held_out_loss)) {
        if winner.as_ref().is_none_or(|(least, _)| loss < least * WORTH_MORE_QUERIES - 1e-3) {
            winner = Some((loss, script));
        }
    }
    let (_, script) = winner?;
    // The rule for one probe has few entries to learn.
    let fitting = if script.probes.len() > 1 { 3 * games } else { 2 * games };
    let sample =
        evaluator.sample(std::slice::from_ref(&script), fitting, key.derive("fit")).pop()?;
    // With more games to go on, probes that only seemed to help are pruned.
    let mut kept = sample.select(&|_| true);
    kept.sort_unstable();
    let fit = sample.fit(&kept);
    let script = Script { probes: kept.iter().map(|&at| script.probes[at]).collect(), ..script };
    Some(Attack::new(&spec.secret, &candidates, &script, fit))
}

/// Successive halving: the few probes with least noise when repeated, best first.
///
/// One answer cannot tell noise that averages out from spread that stays, so every probe gets a
/// short try with repeats, and the better ones get longer tries.
fn successive_halving(
    evaluator: &CandidateEvaluator,
    mut probes: Vec<usize>,
    budget: usize,
    games: usize,
    key: Key,
) -> Vec<usize> {
    probes.retain(|&probe| evaluator.cost(&Script::of(&[probe], 1)) <= budget);
    for (Rung { fewer_games, fewer_repeats, about_as_good, survivors }, rung) in
        RUNGS.into_iter().zip(0..)
    {
        probes.sort_unstable();
        let scripts: Vec<_> = probes
            .iter()
            .map(|&probe| evaluator.filled(&[probe], budget / fewer_repeats))
            .collect();
        let games = (games / fewer_games).max(FEWEST_RUNG_GAMES.min(games));
        let order = TrainingSet::joined(evaluator.sample(&scripts, games, key.numbered(rung)))
            .map(|sample| sample.least_noisy(about_as_good))
            .unwrap_or_default();
        probes = order.into_iter().take(survivors).map(|at| probes[at]).collect();
    }
    probes
}
