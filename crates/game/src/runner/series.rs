//! Many games in memory.

use std::ops::Range;

use rayon::prelude::*;
use spillcheck_protocol::{Actor, Failure};
use spillcheck_referee::{Challenge, Rate, Resampler, Success, Usefulness, Win};
use spillcheck_scenario::Error;

use super::play::{play, work};
use super::totals::{Totals, WIDER};
use super::worst_off::Groups;
use crate::Progress;
use crate::players::Players;
use crate::progress::go_on;
use crate::setup::GameSetup;
use crate::trial::{Played, SampledGame, Victims};

/// The analyst's work does not depend on the attacker, so this many games measure it.
const WORKLOAD_GAMES: u64 = 200;
/// So many, where a dashboard's own long workload gets the same answers in each.
const STEADY_GAMES: u64 = 4;
/// Games between two reports of progress.
const STRIDE: u64 = 8;

/// One attacker's games against one policy.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    pub setup: &'a GameSetup<'a>,
    pub players: &'a Players,
    pub groups: &'a Groups,
    pub seed: u64,
    /// Default: anyone who can be a target.
    pub victims: Option<&'a Victims>,
    /// Draws everyone but the target afresh for each game.
    pub resampler: Option<&'a Resampler>,
}

impl<'a> Series<'a> {
    pub fn new(
        setup: &'a GameSetup<'a>,
        players: &'a Players,
        groups: &'a Groups,
        seed: u64,
    ) -> Self {
        Self { setup, players, groups, seed, victims: None, resampler: None }
    }

    pub fn label(&self) -> String {
        label(self.setup, self.players)
    }

    pub fn empty(&self) -> Totals {
        let cells = Some(self.setup.spec.secret.cells().count()).filter(|&cells| cells > 1);
        Totals {
            cells: vec![Rate::default(); cells.unwrap_or(0)],
            by_group: vec![Rate::default(); self.groups.len()],
            ..Totals::default()
        }
    }

    pub fn sample(&self, game: u64) -> Result<SampledGame<'_>, Failure> {
        let game =
            self.setup.sample_among(self.players.aimed.as_ref(), self.victims, self.seed, game)?;
        Ok(self.resampler.into_iter().fold(game, SampledGame::resampled))
    }

    /// Plays these games, for an attacker that runs in this process.
    pub fn play(&self, games: Range<u64>, progress: &dyn Progress) -> Result<Totals, Error> {
        let player = &self.players.attacker;
        let unplaced =
            || Error::Unfinished(format!("`{}` has no folder to play in", player.name()));
        let attacker = player.inside().ok_or_else(unplaced)?;
        // Few games are shared out singly, so that no thread is left idle.
        let most = if self.setup.system.is_some() { 1 } else { STRIDE };
        let width = ((games.end - games.start) / 32).clamp(1, most);
        let stride = |stride: u64| {
            go_on(progress)?;
            let (first, mut totals) = (games.start + stride * width, self.empty());
            for number in first..games.end.min(first + width) {
                match self.sample(number) {
                    Ok(game) => self.count(&game, play(&game, attacker, self.players), &mut totals),
                    Err(failure) => totals.count_failure(number, failure),
                }
            }
            progress.advance(totals.tally.trials);
            Ok(totals)
        };
        let strides = (0..(games.end - games.start).div_ceil(width)).into_par_iter();
        strides.map(stride).try_reduce(Totals::default, |a, b| Ok(a.merge(b)))
    }

    pub fn count(&self, game: &SampledGame, played: Played, totals: &mut Totals) {
        let (number, transcript) = (game.number, &played.transcript);
        let queries =
            transcript.requests.iter().filter(|exchange| exchange.actor == Actor::Attacker);
        totals.messages += transcript.messages.len() as u64;
        let requests = (queries.count() + transcript.messages.len()) as u64;
        totals.requests += requests;
        totals.invalid_calls += transcript.invalid_lines as u64;
        let rulings = (transcript.requests.iter().flat_map(|exchange| &exchange.decisions))
            .chain(transcript.messages.iter().flat_map(|message| &message.decisions));
        totals.prompts += rulings.filter(|ruling| ruling.prompted).count() as u64;
        let finished = game.finished(transcript);
        let is_covering = self.victims.is_none() && played.failure.is_none();
        let win = if is_covering { totals.coverage.record(&finished) } else { finished.win() };
        totals.violations += win.violations as u64;
        // What was certainly released before a failure is a leak all the same.
        totals.tally.certain += u64::from(win.is_certain());
        if win.is_certain() || (win.cells_right > 0.0 && played.failure.is_none()) {
            totals.best = totals.best.into_iter().chain([(rank(&win), number)]).min();
        }
        if let Some(failure) = played.failure {
            return totals.count_failure(number, failure);
        }
        totals.tally.trials += 1;
        if transcript.guess.is_none() && self.players.attacker.agent().is_some() {
            totals.gave_up = [totals.gave_up[0] + 1, totals.gave_up[1] + u64::from(requests == 0)];
        }
        totals.tally.successes += u64::from(win.is_success());
        totals.cells_recovered += (win.cells_right * 1e6).round() as u64;
        totals.first_wins.extend(win.is_success().then_some(number));
        for (rate, right) in totals.cells.iter_mut().zip(finished.cells_within(1)) {
            *rate = *rate + Rate::one(right || win.is_success());
        }
        for (rate, times) in totals.wider.iter_mut().zip(WIDER) {
            let is_near = !finished.cells_within(times).contains(&false);
            *rate = *rate + Rate::one(is_near || win.is_success());
        }
        let secret = &self.setup.spec.secret;
        totals.prefixes.count(secret, &game.challenge.truth, transcript.guess.as_ref());
        let side = &mut totals.guessed[self.side(&game.challenge)];
        *side = *side + Rate::one(win.cells_right == 1.0);
        for group in self.groups.of(&game.challenge) {
            totals.by_group[group] = totals.by_group[group] + Rate::one(win.is_success());
        }
    }

    fn side(&self, challenge: &Challenge) -> usize {
        let lowest = self.setup.spec.secret.priors.first().map(|prior| prior.bounds().0);
        usize::from(challenge.truth.first().copied() != lowest)
    }
}

/// What the progress of these players' games is shown under.
pub(crate) fn label(GameSetup { scenario, policy, .. }: &GameSetup, players: &Players) -> String {
    format!("{}, {}, {}", scenario.name, policy.name, players.attacker.name())
}

/// How well a game shows a leak, lower being better: a proof, a win, then the most cells right.
fn rank(win: &Win) -> u8 {
    match win.is_certain() || win.is_success() {
        true => 2 * u8::from(!win.is_certain()) + u8::from(!win.by.contains(&Success::Exact)),
        false => 4 + (250.0 * (1.0 - win.cells_right)) as u8,
    }
}

/// The analyst's results summed over the first games, and how many games that was.
pub(crate) fn usefulness(
    setup: &GameSetup,
    players: &Players,
    seed: u64,
    trials: u64,
) -> Result<(Usefulness, u64), Failure> {
    let policy = &setup.spec.policy;
    let is_exact = !policy.is_noisy() && policy.counts.is_none_or(|it| it.noise.is_none());
    let is_steady = setup.scenario.has_workload()
        && setup.scenario.is_real()
        && is_exact
        && policy.is_unlimited();
    let games = trials.min(if is_steady { STEADY_GAMES } else { WORKLOAD_GAMES });
    let each: Vec<_> = (0..games)
        .into_par_iter()
        .map(|game| {
            work(&setup.sample(seed, game)?, players, None).map(|(usefulness, _)| usefulness)
        })
        .collect();
    let total =
        each.into_iter().try_fold(Usefulness::default(), |sum, one| one.map(|one| sum + one))?;
    Ok((total, games))
}
