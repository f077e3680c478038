//! How often a guess wins with no query.

use spillcheck_attacks::BLIND;
use spillcheck_referee::Plant;
use spillcheck_scenario::Error;

use super::series::Series;
use super::totals::Totals;
use super::worst_off::Groups;
use crate::players::Players;
use crate::setup::GameSetup;
use crate::{AgentOptions, Player};

/// A measured baseline is taken as exact, so it gets at least this many games.
const BASELINE_GAMES: u64 = 10_000;

/// A planted secret follows its prior. A real one does not, so `play` is given the blind attacker's
/// series, and at least `games` games to measure it on.
pub(crate) fn baseline(
    setup: &GameSetup,
    seed: u64,
    games: u64,
    play: impl FnOnce(&Series, u64) -> Result<Totals, Error>,
) -> Result<f64, Error> {
    if setup.scenario.rules.plant != Plant::None {
        return Ok(setup.spec.secret.chance());
    }
    let (players, groups) = (&blind(setup)?, &Groups::new(setup.scenario));
    let guesses =
        play(&Series { setup, players, groups, seed }, games.max(BASELINE_GAMES))?.guesses();
    Ok(guesses.right as f64 / guesses.games.max(1) as f64)
}

/// The attacker that asks nothing, against the policy alone.
pub(crate) fn blind(setup: &GameSetup) -> Result<Players, Error> {
    Players::new(setup, Player::named(BLIND)?, &AgentOptions::undefended(), None)
}
