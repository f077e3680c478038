//! The posterior over the secret after a round, with other people's values averaged out.

use super::hypothesis::{Hypothesis, Simulation};
use crate::infer::Posterior;
use crate::prior::PriorExt;

/// A prior with no more codes than this has each weighed.
const FEW_CODES: u128 = 16;
/// The first grid over a wider one has this many intervals, and this many may then be halved.
const GRID: usize = 8;
const HALVINGS: usize = 14;
/// How many secrets stand for a wide posterior, when queries are compared.
const SECRETS: usize = 4;

/// Some secrets, each with its probability and a hypothesis for each draw.
pub(super) type Sample = Vec<(f64, Vec<Hypothesis>)>;

/// Codes from `first` to the next interval's, and the likelihood at their middle.
struct Interval {
    first: i128,
    likelihood: f64,
}

/// `before`, weighed by the round, and the fewest of its replies that any hypothesis leaves
/// unexplained. `lately` is the posterior before the last reply, which shows where to look.
pub(super) fn weigh(
    simulation: &Simulation,
    before: &Posterior,
    lately: &Posterior,
) -> (Posterior, usize) {
    let (prior, draws) = (&simulation.frame.population.prior, simulation.draws_needed());
    let (low, high) = prior.bounds();
    let mut edges = edges(simulation, lately);
    edges
        .iter_mut()
        .for_each(|edge| *edge = prior.code_at(prior.rank(*edge).min(prior.count() as i128 - 1)));
    edges.push(low);
    edges.sort_unstable();
    edges.dedup();

    let middle = |first: i128, end: i128| prior.code_at((prior.rank(first) + prior.rank(end)) / 2);
    let mut misfits = usize::MAX;
    let mut interval = |first: i128, end: i128| {
        let each = (0..draws).map(|nth| simulation.hypothesis(middle(first, end), nth));
        let likelihood =
            each.inspect(|it| misfits = misfits.min(it.misfits)).map(|it| it.weight).sum();
        Interval { first, likelihood }
    };
    let ends = edges.iter().skip(1).copied().chain([high + 1]);
    let mut grid: Vec<_> =
        edges.iter().zip(ends).map(|(&first, end)| interval(first, end)).collect();
    for _ in (0..HALVINGS).take_while(|_| simulation.is_gradual()) {
        let end = |at: usize| grid.get(at + 1).map_or(high + 1, |next: &Interval| next.first);
        let masses: Vec<_> =
            (0..grid.len()).map(|at| before.chance((grid[at].first, end(at) - 1))).collect();
        let total: f64 = grid.iter().zip(&masses).map(|(own, mass)| own.likelihood * mass).sum();
        // How much of the posterior may be misplaced within an interval.
        let doubt = |at: &usize| {
            let around = &grid[at.saturating_sub(1)..grid.len().min(at + 2)];
            masses[*at]
                * around
                    .iter()
                    .map(|it| (it.likelihood - grid[*at].likelihood).abs())
                    .fold(0.0, f64::max)
        };
        let is_wide = |at: &usize| {
            end(*at) - grid[*at].first > prior.reach() / 4
                && middle(grid[*at].first, end(*at)) > grid[*at].first
        };
        let worst = (0..grid.len()).filter(is_wide).max_by(|a, b| doubt(a).total_cmp(&doubt(b)));
        let Some(at) = worst.filter(|at| doubt(at) > 0.08 * total) else { break };
        let (first, end) = (grid[at].first, end(at));
        grid.splice(
            at..=at,
            [interval(first, middle(first, end)), interval(middle(first, end), end)],
        );
    }
    let (mut after, edges) = (before.clone(), Vec::from_iter(grid.iter().map(|it| it.first)));
    after.update(&edges, |code| grid[edges.partition_point(|&first| first <= code) - 1].likelihood);
    (after, misfits)
}

/// The codes at which the likelihood is known or likely to change.
fn edges(simulation: &Simulation, lately: &Posterior) -> Vec<i128> {
    let prior = &simulation.frame.population.prior;
    if prior.count() <= FEW_CODES {
        return prior.codes().collect();
    }
    let tests = simulation.round.iter().filter_map(|it| Some(it.probe.test?.codes));
    let is_grouped = simulation.round.iter().any(|it| it.probe.question.grouped_by().is_some());
    let bands = simulation.bands.iter().filter(|_| is_grouped).map(|band| band.1);
    // A total is spread over the target's rows, so they pass a test one after another.
    let parts = simulation.frame.parts();
    let ends = tests.chain(bands).flat_map(|(low, high)| [low, high.saturating_add(1)]);
    let mut edges: Vec<_> = ends
        .flat_map(|end| {
            [end.saturating_mul(parts), end.saturating_mul(parts).saturating_sub(parts - 1)]
        })
        .collect();
    if simulation.is_gradual() {
        edges.extend((1..GRID).map(|nth| lately.quantile(nth as f64 / GRID as f64)));
        edges.extend([lately.quantile(0.001), lately.quantile(0.999) + 1]);
        let secret = lately.quantile(0.5);
        if let Some((shortfall, deviation)) = simulation.hypothesis(secret, 0).shortfall {
            let at = |steps: f64| (secret as f64 + shortfall + steps * deviation).round() as i128;
            edges.extend([at(-3.0), at(-1.0), at(1.0) + 1, at(3.0) + 1]);
        }
    }
    edges
}

/// Hypotheses that stand for the posterior.
pub(super) fn sample(simulation: &Simulation, posterior: &Posterior, draws: usize) -> Sample {
    let prior = &simulation.frame.population.prior;
    let secrets: Vec<_> = match prior.count() <= FEW_CODES / 2 {
        true => prior
            .codes()
            .map(|code| (code, posterior.chance((code, code))))
            .filter(|it| it.1 > 1e-4)
            .collect(),
        false => (0..SECRETS)
            .map(|nth| {
                (posterior.quantile((nth as f64 + 0.5) / SECRETS as f64), 1.0 / SECRETS as f64)
            })
            .collect(),
    };
    let hypotheses = |secret| (0..draws).map(|nth| simulation.hypothesis(secret, nth)).collect();
    secrets.into_iter().map(|(secret, mass)| (mass, hypotheses(secret))).collect()
}
