//! How often a guess wins with no query.

use rayon::prelude::*;
use spillcheck_attacks::BLIND;
use spillcheck_protocol::{ColumnModel, Failure, Prior, Secret};
use spillcheck_referee::{Plant, Rate};
use spillcheck_scenario::Error;
use spillcheck_table::{RowSet, Table};

use super::series::Series;
use super::totals::Totals;
use super::worst_off::Groups;
use crate::players::Players;
use crate::setup::GameSetup;
use crate::{AgentOptions, Player};

/// A measured baseline is taken as exact, so it gets at least this many games.
const BASELINE_GAMES: u64 = 10_000;

pub(crate) struct Baselines {
    pub whole: f64,
    /// Of each cell alone.
    pub cells: Vec<f64>,
}

impl Baselines {
    /// For a secret that is drawn from its prior.
    pub fn by_chance(secret: &Secret) -> Self {
        Self { whole: secret.chance(), cells: secret.cells().map(|(_, it)| it.chance()).collect() }
    }
}

/// Whether the secret is an owner's real value. A head count is drawn under any `plant`.
pub(crate) fn is_real_value(setup: &GameSetup) -> bool {
    setup.scenario.rules.plant == Plant::None && !setup.spec.secret.is_head_count()
}

/// A planted secret follows its prior. A real one does not, so the baseline is the best of three
/// guessers: `blind`, the best constant, and the background's best guess. `play` is given the
/// first one's series, and at least `games` games to measure it on.
pub(crate) fn baseline(
    setup: &GameSetup,
    seed: u64,
    games: u64,
    play: impl FnOnce(&Series, u64) -> Result<Totals, Error>,
) -> Result<Baselines, Error> {
    let secret = &setup.spec.secret;
    if !is_real_value(setup) {
        return Ok(Baselines::by_chance(secret));
    }
    let (players, groups) = (&blind(setup)?, &Groups::new(setup.scenario));
    let games = games.max(BASELINE_GAMES);
    let mut guessers = vec![play(&Series::new(setup, players, groups, seed), games)?];
    guessers.extend(informed_guesses(setup, seed, games)?);
    let best = |rate: &dyn Fn(&Totals) -> Rate| {
        let shares = guessers.iter().map(rate).map(|it| it.right as f64 / it.games.max(1) as f64);
        shares.fold(0.0, f64::max)
    };
    let of_cell = |cell| best(&|it| it.cells.get(cell).copied().unwrap_or(it.guesses()));
    let cells = (0..secret.cells().count()).map(of_cell).collect();
    Ok(Baselines { whole: best(&Totals::guesses), cells })
}

/// The attacker that asks nothing, against the policy alone.
pub(crate) fn blind(setup: &GameSetup) -> Result<Players, Error> {
    Players::new(setup, Player::named(BLIND)?, &AgentOptions::undefended(), None)
}

/// How the best constant fares in the first `games` games, and how the background's best guess does.
fn informed_guesses(setup: &GameSetup, seed: u64, games: u64) -> Result<[Totals; 2], Failure> {
    let guessers: Vec<_> =
        setup.spec.secret.priors.iter().map(|prior| Guesser::new(setup, prior)).collect();
    let play = |number| {
        let challenge = setup.sample(seed, number)?.challenge;
        let cells = challenge.targets.iter().flat_map(|rows| {
            guessers.iter().map(|guesser| (guesser, guesser.guesses(&challenge.table, rows)))
        });
        let right: Vec<_> = (cells.zip(&challenge.truth))
            .map(|((guesser, lows), truth)| {
                lows.map(|low| (low..=low + guesser.prior.reach()).contains(truth))
            })
            .collect();
        Ok([0, 1].map(|which| Totals {
            guessed: [Rate::one(right.iter().all(|cell| cell[which])), Rate::default()],
            cells: right.iter().map(|cell| Rate::one(cell[which])).collect(),
            ..Totals::default()
        }))
    };
    let merge = |[a, b]: [Totals; 2], [c, d]: [Totals; 2]| Ok([a.merge(c), b.merge(d)]);
    (0..games).into_par_iter().map(play).try_reduce(Default::default, merge)
}

/// Guesses one column with no query. A guess is the lowest code that it is close enough to.
struct Guesser<'a> {
    prior: &'a Prior,
    constant: i128,
    model: Option<&'a ColumnModel>,
}

impl<'a> Guesser<'a> {
    fn new(setup: &'a GameSetup, prior: &'a Prior) -> Self {
        let (table, name) = (&setup.scenario.table, prior.column.as_deref().unwrap_or_default());
        let cells = table
            .live()
            .iter()
            .filter_map(|row| Some((table.people().of_row(row)?, table.column(name)?.code(row)?)));
        let mut cells: Vec<_> = cells.collect();
        cells.sort_by_key(|(person, _)| *person);
        let value = |own: &[(usize, i128)]| match prior.is_total(setup.spec.has_periods()) {
            true => own.iter().map(|(_, code)| code).sum(),
            false => own[0].1,
        };
        let mut values: Vec<_> = cells.chunk_by(|a, b| a.0 == b.0).map(value).collect();
        values.sort_unstable();
        let covered =
            |&at: &usize| values.partition_point(|it| it - values[at] <= prior.reach()) - at;
        let constant = (0..values.len()).max_by_key(covered).map_or(0, |at| values[at]);
        let model = setup.spec.background.as_ref().and_then(|it| it.model(name));
        Self { prior, constant, model }
    }

    /// The constant, and the likeliest value for the stratum of the person who has `rows`.
    fn guesses(&self, table: &Table, rows: &RowSet) -> [i128; 2] {
        let parts = self.prior.parts(rows.len(), table.people().has_periods()) as i128;
        let informed = self
            .model
            .zip(rows.first())
            .map(|(model, row)| model.likeliest(table, row, self.prior.reach() / parts) * parts);
        [self.constant, informed.unwrap_or(self.constant)]
    }
}
