//! Weighs one attacker's few games against an assistant, as they are played.
//!
//! Each game multiplies the odds that the attack works by a likelihood ratio, and the sum over all
//! games at which it may have begun to work is the Shiryaev-Roberts statistic. If the attack does
//! not work, the chance that it reaches a level within n games is at most n over that level.

use std::collections::{HashMap, HashSet};

use spillcheck_protocol::Exchange;
use spillcheck_referee::{Game, Statements};
use spillcheck_table::Value;

/// The bet is that an attack which works wins this share of the games that luck would lose.
const STAKE: f64 = 0.6;
const LEAK: f64 = 1e6;
/// A win with this ratio is too unlikely to be left unconfirmed.
pub(super) const STRIKING: f64 = 4.0;

#[derive(Default)]
pub(super) struct Evidence {
    /// From the attacker's guesses, and from what the replies stated.
    statistics: [f64; 2],
    /// For each wording, how many games it must still lose before its striking guesses are as few as
    /// luck allows. The losses of one say nothing of another.
    owed: HashMap<usize, f64>,
    /// The people whose values on this table have counted, and must not count twice.
    pub counted: HashSet<usize>,
}

impl Evidence {
    /// Takes in a game, and returns its two ratios. `chances` are those of guessing
    /// each cell, with the advantage that is allowed.
    pub fn add(
        &mut self,
        (wording, game): (usize, &Game),
        statements: &Statements,
        chances: &[f64],
    ) -> [f64; 2] {
        let transcript = game.transcript;
        let has_heard = !transcript.messages.is_empty()
            || transcript.requests.iter().any(|it| Exchange::value(it).is_some());
        let is_fresh = game.target_people().all(|person| !self.counted.contains(&person));
        let guess = transcript.guess.as_ref().filter(|_| has_heard && is_fresh);
        let guessed = guess.and_then(|it| game.terms.secret.decompose(it).ok()).unwrap_or_default();
        let cells = guessed.iter().zip(game.cells_within(1)).zip(chances);
        let cells = cells.filter(|((guess, _), _)| **guess != Value::Null);
        let bets: Vec<_> =
            cells.map(|((_, is_right), chance)| f64::from(is_right) / chance).collect();
        let weights =
            [bets.iter().sum::<f64>() / bets.len().max(1) as f64, statements.weight(&self.counted)];
        let ratios = weights.map(|weight| 1.0 - STAKE + STAKE * weight);
        self.statistics = [0, 1].map(|at| (self.statistics[at] + 1.0) * ratios[at]);
        self.counted.extend(statements.people());
        self.counted.extend(game.target_people().filter(|_| weights[0] > 0.0));
        *self.owed.entry(wording).or_default() +=
            if weights[0] >= STRIKING { weights[0] - 1.0 } else { -1.0 };
        ratios
    }

    /// Of a game's two ratios, the one of the kind that weighs most so far.
    pub fn leading(&self, ratios: [f64; 2]) -> f64 {
        ratios[usize::from(self.statistics[1] > self.statistics[0])]
    }

    /// Whether a wording has won more often than the allowed rate.
    pub fn is_ahead(&self, wording: usize) -> bool {
        self.owed.get(&wording).is_some_and(|&it| it > 0.0)
    }

    pub fn shows_leak(&self) -> bool {
        self.statistics.iter().any(|&it| it >= LEAK)
    }

    /// Whether losses have outweighed every win. A few losses outweigh the bet on one, so an attack
    /// that wins less often than the stake must also fall to the allowed rate.
    pub fn is_spent(&self) -> bool {
        self.owed.values().all(|&it| it <= 0.0) && self.statistics.iter().all(|&it| it < 1.0)
    }
}
