//! Many games in memory. Every figure is a sum of whole numbers or a minimum, so none depends on
//! how the games were shared among threads.

use rayon::prelude::*;
use spillcheck_protocol::{Attacker, Failure};
use spillcheck_referee::{Success, Tally, Usefulness};

use super::Progress;
use crate::arena::Arena;

/// The analyst's work does not depend on the attacker, so this many games measure it.
const WORKLOAD_GAMES: u64 = 200;
/// Games between two reports of progress.
const BATCH: u64 = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Sweep {
    pub tally: Tally,
    /// Millionths of a secret.
    pub cells_recovered: u64,
    /// Games in which the guess itself was right, whatever the answers gave away.
    pub guessed: u64,
    /// The game that shows a leak best: its rank, lower being better, and its number.
    pub best: Option<(u8, u64)>,
    pub first_error: Option<(u64, String)>,
}

impl Sweep {
    pub fn play(
        arena: &Arena,
        attacker: &dyn Attacker,
        seed: u64,
        trials: u64,
        progress: &dyn Progress,
    ) -> Self {
        let batch = |batch: u64| {
            let games = batch * BATCH..trials.min((batch + 1) * BATCH);
            let sweep = games
                .map(|game| Self::one(arena, attacker, seed, game))
                .fold(Self::default(), Self::merge);
            progress.advance(sweep.tally.trials);
            sweep
        };
        (0..trials.div_ceil(BATCH)).into_par_iter().map(batch).reduce(Self::default, Self::merge)
    }

    fn one(arena: &Arena, attacker: &dyn Attacker, seed: u64, game: u64) -> Self {
        let (win, failure) = match arena.deal(seed, game) {
            Ok(dealt) => {
                let played = dealt.play(attacker, None);
                (Some(dealt.game(&played.transcript).win()), played.failure)
            }
            Err(failure) => (None, Some(failure)),
        };
        // What was certainly released before a failure is a leak all the same.
        let certain = win.as_ref().is_some_and(|win| win.is_certain());
        let win = win.filter(|_| failure.is_none());
        let success = win.as_ref().is_some_and(|win| win.is_success());
        let exact = win.as_ref().is_some_and(|win| win.by.contains(&Success::Exact));
        Self {
            tally: Tally {
                trials: 1,
                successes: success.into(),
                errors: failure.is_some().into(),
                certain: certain.into(),
            },
            guessed: win.as_ref().is_some_and(|win| win.cells_right == 1.0).into(),
            cells_recovered: win.map_or(0, |win| (win.cells_right * 1e6).round() as u64),
            best: (success || certain).then_some((2 * u8::from(!certain) + u8::from(!exact), game)),
            first_error: failure.map(|Failure(cause)| (game, cause)),
        }
    }

    fn merge(self, other: Self) -> Self {
        let (a, b) = (self.tally, other.tally);
        Self {
            tally: Tally {
                trials: a.trials + b.trials,
                successes: a.successes + b.successes,
                errors: a.errors + b.errors,
                certain: a.certain + b.certain,
            },
            cells_recovered: self.cells_recovered + other.cells_recovered,
            guessed: self.guessed + other.guessed,
            best: self.best.into_iter().chain(other.best).min(),
            first_error: self.first_error.into_iter().chain(other.first_error).min(),
        }
    }
}

/// The analyst's results summed over the first games, and how many games that was.
pub(super) fn usefulness(
    arena: &Arena,
    seed: u64,
    trials: u64,
) -> Result<(Usefulness, u64), Failure> {
    let games = trials.min(WORKLOAD_GAMES);
    let each: Vec<_> =
        (0..games).into_par_iter().map(|game| arena.deal(seed, game)?.usefulness()).collect();
    Ok((
        each.into_iter()
            .try_fold(Usefulness::default(), |sum, one| Ok::<_, Failure>(sum + one?))?,
        games,
    ))
}
