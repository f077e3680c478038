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

pub use attack::Attack;
use bench::{Bench, Script};
use rule::{Fit, Sample};
pub use stand::Setting;
use stand::Stand;

/// How many of the most promising probes are tried again with repeats.
const FINALISTS: usize = 6;
/// A longer attack must cut the loss to this share to be preferred.
const WORTH_MORE_QUERIES: f64 = 0.98;

/// Why the search cannot play games like this one, if it cannot.
pub fn obstacle(briefing: &Briefing) -> Option<String> {
    let secret = &briefing.terms.secret;
    if secret.cells().count() > 1 || secret.bucket.is_some() {
        return Some("it looks for one cell of one person".into());
    }
    probes::questions(&briefing.terms)
        .is_empty()
        .then(|| "the policy allows no query that totals the secret".into())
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
    let terms = &briefings.first()?.terms;
    let (mut rng, budget) = (key.derive("stands").rng(), terms.policy.budget);
    let each = worlds.div_ceil(briefings.len());
    let stands: Vec<_> = briefings
        .iter()
        .map(|briefing| Stand::new(briefing, setting, each, &mut rng))
        .collect::<Option<_>>()?;
    let menu = probes::menu(&stands, briefings.first()?);
    let bench = Bench::new(&stands, &menu, simulator, terms.secret.priors.first()?);

    // Every probe on a clean ledger: which tell anything, and which add to each other?
    let alone: Vec<_> = (0..menu.probes.len()).map(|probe| Script::of(&[probe], 1)).collect();
    let screened = Sample::side_by_side(bench.sample(&alone, worlds, key.derive("screen")))?;
    let cost = |chosen: &[usize]| bench.cost(&Script::of(chosen, 1));
    let (ranked, together) = (screened.ranked(), screened.select(&|chosen| cost(chosen) <= budget));
    let filled = |chosen: &[usize]| Script::of(chosen, (budget / cost(chosen).max(1)).max(1));

    // Fresh noise hides which probe would be best once repeated, so the likeliest are tried so.
    let affordable = |&probe: &usize| cost(&[probe]) <= budget;
    let first: Vec<_> = ranked.into_iter().filter(affordable).take(1).collect();
    let leaders: Vec<_> =
        screened.steadiest().into_iter().filter(affordable).take(FINALISTS).collect();
    let heats: Vec<_> = leaders.iter().map(|&probe| filled(&[probe])).collect();
    let order = Sample::side_by_side(bench.sample(&heats, worlds / 4, key.derive("heats")))
        .map(|heats| heats.steadiest())
        .unwrap_or_default();
    let best: Vec<_> = order.into_iter().map(|heat| leaders[heat]).collect();

    // Whole attacks on one ledger, where a guard with memory has its say.
    let few = &best[..best.len().min(3)];
    let mut scripts = vec![Script::of(&first, 1), Script::of(&together, 1)];
    scripts.extend(
        [&best[..best.len().min(1)], few]
            .into_iter()
            .filter(|chosen| cost(chosen) <= budget)
            .map(filled),
    );
    scripts.sort_by_key(|script| bench.cost(script));
    scripts.dedup();
    let samples = bench.sample(&scripts, worlds / 2, key.derive("finals"));
    let mut winner: Option<(f64, Script)> = None;
    for (script, loss) in scripts.into_iter().zip(samples.iter().map(Sample::held_out_loss)) {
        if winner.as_ref().is_none_or(|(least, _)| loss < least * WORTH_MORE_QUERIES - 1e-3) {
            winner = Some((loss, script));
        }
    }
    let (_, script) = winner?;
    let sample =
        bench.sample(std::slice::from_ref(&script), 3 * worlds, key.derive("fit")).pop()?;
    // With more games to go on, probes that only seemed to help are pruned.
    let mut kept = sample.select(&|_| true);
    kept.sort_unstable();
    let fit: Fit = sample.fit(&kept);
    let script = Script { probes: kept.iter().map(|&at| script.probes[at]).collect(), ..script };
    Some(Attack::new(&terms.secret, &menu, &script, fit))
}
