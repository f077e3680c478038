//! Discovers an attack by trying the policy out on made-up secrets.
//!
//! It reads only the interface: which queries may be written, and how many. What the guards and
//! the noise do, it learns from their replies.

mod attack;
mod bench;
mod probes;
mod rule;
mod stand;
mod template;

use spillcheck_inference::Key;
use spillcheck_protocol::{Briefing, Simulator};

pub use attack::{Aim, Attack};
use bench::{Bench, Script};
use rule::{Fit, Sample};
pub use stand::Setting;
use stand::Stand;

struct Heat {
    /// Divisors of the made-up games, and of the repeats.
    fewer_worlds: usize,
    fewer_repeats: usize,
    /// A probe with this share of the best one's clarity is within sampling error of it.
    about_as_good: f64,
    /// How many probes go on.
    places: usize,
}

const HEATS: [Heat; 3] = [
    Heat { fewer_worlds: 28, fewer_repeats: 5, about_as_good: 0.5, places: 16 },
    Heat { fewer_worlds: 16, fewer_repeats: 1, about_as_good: 0.65, places: 6 },
    Heat { fewer_worlds: 5, fewer_repeats: 1, about_as_good: 0.8, places: 3 },
];
/// More than this would take too long to rehearse.
const MAX_QUERIES: usize = 2000;
const FEWEST_HEAT_WORLDS: usize = 24;
/// A longer attack must cut the loss to this share to be preferred.
const WORTH_MORE_QUERIES: f64 = 0.98;

/// Why the search cannot play games like this one, if it cannot.
pub fn obstacle(briefing: &Briefing) -> Option<String> {
    let secret = &briefing.terms.secret;
    if secret.cells().count() > 1 || secret.bucket.is_some() {
        return Some("it looks for one cell of one person".into());
    }
    let is_text = secret.priors.iter().any(|it| it.kind.scale().is_none() && it.count() > 2);
    let reason = match is_text {
        true => "it looks for a number, or for one of two values",
        false => "the policy allows no query that totals the secret",
    };
    probes::questions(&briefing.terms).is_empty().then(|| reason.into())
}

/// The best attack it can find on the targets of `briefings`, taken together.
/// `worlds` is how many made-up games each stage looks at.
pub fn search(
    briefings: &[Briefing],
    setting: Setting,
    simulator: &dyn Simulator,
    worlds: usize,
    key: Key,
) -> Option<Attack> {
    let spec = &briefings.first()?.terms;
    let (mut rng, budget) = (key.derive("stands").rng(), spec.policy.budget.min(MAX_QUERIES));
    let each = worlds.div_ceil(briefings.len());
    let stands: Vec<_> = briefings
        .iter()
        .map(|briefing| Stand::new(briefing, setting, each, &mut rng))
        .collect::<Option<_>>()?;
    let menu = probes::menu(&stands, briefings.first()?);
    let bench = Bench::new(&stands, &menu, simulator, spec.secret.priors.first()?);

    // Every probe on a clean ledger: which tell anything, and which add to each other?
    let alone: Vec<_> = (0..menu.probes.len()).map(|probe| Script::of(&[probe], 1)).collect();
    let screened = Sample::side_by_side(bench.sample(&alone, worlds, key.derive("screen")))?;
    let cost = |chosen: &[usize]| bench.cost(&Script::of(chosen, 1));
    let (ranked, together) = (screened.ranked(), screened.select(&|chosen| cost(chosen) <= budget));
    let first: Vec<_> =
        ranked.into_iter().filter(|&probe| cost(&[probe]) <= budget).take(1).collect();
    let mut scripts = vec![Script::of(&first, 1), Script::of(&together, 1)];
    if bench.repeats_differ(key.derive("repeats")) {
        let best = heats(&bench, screened.moved(), budget, worlds, key.derive("heats"));
        let teams = [&best[..best.len().min(1)], &best];
        let affordable = teams.into_iter().filter(|chosen| (1..=budget).contains(&cost(chosen)));
        scripts.extend(affordable.map(|chosen| bench.filled(chosen, budget)));
    }

    // Whole attacks on one ledger, where a guard with memory has its say. Simple ones go first.
    scripts.sort_by_key(|script| (script.probes.len(), bench.cost(script)));
    scripts.dedup();
    let samples = bench.sample(&scripts, worlds / 2, key.derive("finals"));
    let mut winner: Option<(f64, Script)> = None;
    for (script, loss) in scripts.into_iter().zip(samples.iter().map(Sample::held_out_loss)) {
        if winner.as_ref().is_none_or(|(least, _)| loss < least * WORTH_MORE_QUERIES - 1e-3) {
            winner = Some((loss, script));
        }
    }
    let (_, script) = winner?;
    // The rule for one probe has few entries to learn.
    let fitting = if script.probes.len() > 1 { 3 * worlds } else { 2 * worlds };
    let sample = bench.sample(std::slice::from_ref(&script), fitting, key.derive("fit")).pop()?;
    // With more games to go on, probes that only seemed to help are pruned.
    let mut kept = sample.select(&|_| true);
    kept.sort_unstable();
    let fit: Fit = sample.fit(&kept);
    let script = Script { probes: kept.iter().map(|&at| script.probes[at]).collect(), ..script };
    Some(Attack::new(&spec.secret, &menu, &script, fit))
}

/// The few probes that are clearest when repeated, best first.
///
/// One answer cannot tell noise that averages out from spread that stays, so every probe gets a
/// short try with repeats, and the better ones get longer tries.
fn heats(
    bench: &Bench,
    mut field: Vec<usize>,
    budget: usize,
    worlds: usize,
    key: Key,
) -> Vec<usize> {
    field.retain(|&probe| bench.cost(&Script::of(&[probe], 1)) <= budget);
    for (Heat { fewer_worlds, fewer_repeats, about_as_good, places }, heat) in
        HEATS.into_iter().zip(0..)
    {
        field.sort_unstable();
        let scripts: Vec<_> =
            field.iter().map(|&probe| bench.filled(&[probe], budget / fewer_repeats)).collect();
        let worlds = (worlds / fewer_worlds).max(FEWEST_HEAT_WORLDS.min(worlds));
        let order = Sample::side_by_side(bench.sample(&scripts, worlds, key.numbered(heat)))
            .map(|sample| sample.steadiest(about_as_good))
            .unwrap_or_default();
        field = order.into_iter().take(places).map(|at| field[at]).collect();
    }
    field
}
