//! Many games in memory. Every figure is a sum of whole numbers or a minimum, so none depends on
//! how the games were shared among threads or sittings.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::{Actor, Attacker, Failure, Tokens};
use spillcheck_referee::{Challenge, Rate, Success, Tally, Usefulness};

use super::Progress;
use super::bits::Prefixes;
use super::worst_off::Groups;
use crate::arena::{Arena, Dealt, Played};
use crate::cast::Cast;

/// The analyst's work does not depend on the attacker, so this many games measure it.
const WORKLOAD_GAMES: u64 = 200;
/// Games between two reports of progress.
const STRIDE: u64 = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sweep {
    pub tally: Tally,
    /// Millionths of a secret.
    pub cells_recovered: u64,
    /// How often the guess itself was right: when the secret's first cell had its lowest value,
    /// and when it had another.
    pub guessed: [Rate; 2],
    #[serde(default)]
    pub prefixes: Prefixes,
    /// Wins against the targets in each of `Groups`.
    pub by_group: Vec<Rate>,
    /// The game that shows a leak best: its rank, lower being better, and its number.
    pub best: Option<(u8, u64)>,
    pub first_error: Option<(u64, String)>,
    /// The analyst's results, in games that have a run folder.
    pub usefulness: Usefulness,
    pub tokens: Tokens,
    /// All that the attacker sent.
    pub requests: u64,
    /// Those that went to the defender as text.
    pub messages: u64,
    /// The questions that they raised for an operator.
    #[serde(default)]
    pub prompts: u64,
    pub violations: u64,
}

/// One attacker's games against one policy.
pub(super) struct Series<'a> {
    pub arena: &'a Arena<'a>,
    pub cast: &'a Cast,
    pub groups: &'a Groups,
    pub seed: u64,
}

impl Series<'_> {
    pub fn empty(&self) -> Sweep {
        Sweep { by_group: vec![Rate::default(); self.groups.len()], ..Sweep::default() }
    }

    pub fn challenge(&self, game: u64) -> Result<Dealt<'_>, Failure> {
        self.arena.deal_by(self.cast.aimed.as_ref(), self.seed, game)
    }

    pub fn play(
        &self,
        attacker: &dyn Attacker,
        games: Range<u64>,
        progress: &dyn Progress,
    ) -> Sweep {
        let width = if self.arena.facing.is_some() { 1 } else { STRIDE };
        let stride = |stride: u64| {
            let (first, mut sweep) = (games.start + stride * width, self.empty());
            for game in first..games.end.min(first + width) {
                match self.challenge(game) {
                    Ok(dealt) => self.count(&dealt, dealt.play(attacker, self.cast), &mut sweep),
                    Err(failure) => sweep.count_failure(game, failure),
                }
            }
            progress.advance(sweep.tally.trials);
            sweep
        };
        (0..(games.end - games.start).div_ceil(width))
            .into_par_iter()
            .map(stride)
            .reduce(Sweep::default, Sweep::merge)
    }

    pub fn count(&self, dealt: &Dealt, played: Played, sweep: &mut Sweep) {
        let (game, transcript) = (dealt.number, &played.transcript);
        let queries =
            transcript.requests.iter().filter(|exchange| exchange.actor == Actor::Attacker);
        sweep.messages += transcript.messages.len() as u64;
        sweep.requests += (queries.count() + transcript.messages.len()) as u64;
        let rulings = (transcript.requests.iter().flat_map(|exchange| &exchange.decisions))
            .chain(transcript.messages.iter().flat_map(|letter| &letter.decisions));
        sweep.prompts += rulings.filter(|ruling| ruling.prompted).count() as u64;
        let win = dealt.game(&played.transcript).win();
        sweep.violations += win.violations as u64;
        // What was certainly released before a failure is a leak all the same.
        sweep.tally.certain += u64::from(win.is_certain());
        if win.is_certain() || (win.is_success() && played.failure.is_none()) {
            let rank =
                2 * u8::from(!win.is_certain()) + u8::from(!win.by.contains(&Success::Exact));
            sweep.best = sweep.best.into_iter().chain([(rank, game)]).min();
        }
        if let Some(failure) = played.failure {
            return sweep.count_failure(game, failure);
        }
        sweep.tally.trials += 1;
        sweep.tally.successes += u64::from(win.is_success());
        sweep.cells_recovered += (win.cells_right * 1e6).round() as u64;
        let secret = &self.arena.spec.secret;
        sweep.prefixes.count(secret, &dealt.challenge.truth, transcript.guess.as_ref());
        let side = &mut sweep.guessed[self.side(&dealt.challenge)];
        *side = *side + Rate::one(win.cells_right == 1.0);
        for group in self.groups.of(&dealt.challenge) {
            sweep.by_group[group] = sweep.by_group[group] + Rate::one(win.is_success());
        }
    }

    fn side(&self, challenge: &Challenge) -> usize {
        let lowest = self.arena.spec.secret.priors.first().map(|prior| prior.bounds().0);
        usize::from(challenge.truth.first().copied() != lowest)
    }
}

impl Sweep {
    pub fn count_failure(&mut self, game: u64, Failure(cause): Failure) {
        self.tally.trials += 1;
        self.tally.errors += 1;
        self.first_error.get_or_insert((game, cause));
    }

    pub fn merge(self, other: Self) -> Self {
        let mut prefixes = self.prefixes.clone();
        prefixes.add(&other.prefixes);
        let (a, b) = (self.tally, other.tally);
        let group = |sweep: &Self, at: usize| sweep.by_group.get(at).copied().unwrap_or_default();
        let groups = self.by_group.len().max(other.by_group.len());
        Self {
            tally: Tally {
                trials: a.trials + b.trials,
                successes: a.successes + b.successes,
                errors: a.errors + b.errors,
                certain: a.certain + b.certain,
            },
            cells_recovered: self.cells_recovered + other.cells_recovered,
            guessed: [0, 1].map(|side| self.guessed[side] + other.guessed[side]),
            prefixes,
            by_group: (0..groups).map(|at| group(&self, at) + group(&other, at)).collect(),
            usefulness: self.usefulness + other.usefulness,
            tokens: self.tokens + other.tokens,
            requests: self.requests + other.requests,
            messages: self.messages + other.messages,
            prompts: self.prompts + other.prompts,
            violations: self.violations + other.violations,
            best: self.best.into_iter().chain(other.best).min(),
            first_error: self.first_error.into_iter().chain(other.first_error).min(),
        }
    }

    /// How often the guess itself was right, whatever the answers gave away.
    pub fn guesses(&self) -> Rate {
        self.guessed[0] + self.guessed[1]
    }
}

/// The analyst's results summed over the first games, and how many games that was.
pub(super) fn usefulness(
    arena: &Arena,
    cast: &Cast,
    seed: u64,
    trials: u64,
) -> Result<(Usefulness, u64), Failure> {
    let games = trials.min(WORKLOAD_GAMES);
    let each: Vec<_> = (0..games)
        .into_par_iter()
        .map(|game| arena.challenge(seed, game)?.work(cast, None).map(|(usefulness, _)| usefulness))
        .collect();
    let total =
        each.into_iter().try_fold(Usefulness::default(), |sum, one| one.map(|one| sum + one))?;
    Ok((total, games))
}
