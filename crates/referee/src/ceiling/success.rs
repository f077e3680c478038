//! From how well two secrets can be told apart to how often one can be guessed.

use spillcheck_protocol::{Prior, Secret, Support};

use super::trade_off::TradeOff;

/// Bounds on one cell, for an attacker who is told all the others.
#[derive(Clone, Copy)]
pub(super) struct CellBound {
    chance: f64,
    success: f64,
    /// On the chance that a guess is right, given any one transcript.
    posterior: f64,
    /// On the total variation distance between neighbours in a chain.
    step: f64,
}

/// `between` bounds the tests of two values that are at most so many codes apart.
pub(super) fn of_cell(
    prior: &Prior,
    between: impl Fn(u128) -> Option<TradeOff>,
) -> Option<CellBound> {
    let ((low, high), chance) = (prior.bounds(), prior.chance());
    let any_two = between(high.abs_diff(low))?;
    let step = between(chain_step(prior))?.total_variation();
    let success = by_tests(any_two, chance).min(by_chains(step, chance));
    Some(CellBound { chance, success, posterior: any_two.posterior(chance), step })
}

/// The ceilings on the win rate, and on the advantage over the whole secret or any cell. `cells`
/// has a bound for each prior, and `any_two` holds between any two whole secrets.
pub(super) fn of_secret(
    secret: &Secret,
    cells: &[CellBound],
    any_two: Option<TradeOff>,
) -> (f64, f64) {
    let chance = secret.chance();
    let posteriors: f64 = (0..secret.size).flat_map(|_| cells).map(|cell| cell.posterior).product();
    let step = cells.iter().map(|cell| cell.step).fold(0.0, f64::max);
    let success = (cells.iter().map(|cell| cell.success * posteriors / cell.posterior))
        .chain(any_two.map(|trade_off| by_tests(trade_off, chance)))
        .fold(by_chains(step, chance), f64::min);
    let advantage = (cells.iter().map(|cell| (cell.success, cell.chance)))
        .chain([(success, chance)])
        .filter(|&(_, chance)| chance < 1.0)
        .map(|(success, chance)| (success - chance) / (1.0 - chance))
        .fold(0.0, f64::max);
    (success, advantage)
}

fn by_tests(any_two: TradeOff, chance: f64) -> f64 {
    any_two.power(chance).min(any_two.posterior(chance))
}

fn by_chains(step: f64, chance: f64) -> f64 {
    chance + (1.0 - chance) * step
}

/// The longest step in the chains that take every `m`th value, where one guess covers at most `m`.
fn chain_step(prior: &Prior) -> u128 {
    let (first, last) = prior.best_window();
    match &prior.support {
        Support::Range(..) => last.abs_diff(first) + 1,
        Support::Listed(codes) => {
            let covered = codes.iter().filter(|code| (first..=last).contains(code)).count();
            let steps = codes.iter().zip(&codes[covered..]).map(|(from, to)| to.abs_diff(*from));
            steps.max().unwrap_or(0)
        }
    }
}
