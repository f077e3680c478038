//! A check's games with an outside agent. Each needs a run folder, and cannot be played again to
//! order, so each is kept in the checkpoint on its own.

use std::sync::{Mutex, PoisonError};

use spillcheck_protocol::{Failure, FailureStreak};
use spillcheck_scenario::{Error, slug};

use super::play::{Workload, mostly_invalid, record};
use super::series::Series;
use super::totals::Totals;
use crate::players::Players;
use crate::progress::go_on;
use crate::store::Folder;
use crate::trial::Played;
use crate::{Progress, Record};

pub(crate) struct AgentGames<'a> {
    series: &'a Series<'a>,
    /// Holds a run folder for each game, named by its number.
    folder: Folder,
    /// That folder's path within the check's.
    name: String,
    failures: FailureStreak,
    best: Mutex<Option<(u8, u64)>>,
}

/// Why a game with an outside attacker shows no defence. A program that crashed behind a shell has
/// not been held off, but a model with no guess has given up.
pub(crate) fn agents_failure(
    Record { transcript, score, .. }: &Record,
    players: &Players,
) -> Option<String> {
    let is_program = players.attacker.agent().is_some_and(|agent| !agent.is_model());
    let is_unfinished = is_program && transcript.guess.is_none();
    let lapse = (is_unfinished.then(|| "the attacker ended without a valid guess".into()))
        .or(mostly_invalid(transcript).map(|Failure(cause)| cause));
    score.error.clone().or(lapse.filter(|_| !score.attack_success))
}

impl<'a> AgentGames<'a> {
    /// `place` tells this series from others whose names come out the same.
    pub fn new(series: &'a Series<'a>, out: &Folder, place: (usize, usize)) -> Self {
        let name = format!(
            "games/{}-{}-{}",
            place.0 + 1,
            place.1 + 1,
            slug(series.players.attacker.name())
        );
        Self {
            series,
            folder: Folder::at(out.path.join(&name)),
            name,
            failures: FailureStreak::default(),
            best: Mutex::new(None),
        }
    }

    pub fn path(&self, game: u64) -> std::path::PathBuf {
        self.folder.path.join(game.to_string())
    }

    pub fn play(&self, number: u64, progress: &dyn Progress) -> Result<Totals, Error> {
        go_on(progress)?;
        let (series, mut totals) = (self.series, self.series.empty());
        match self.failures.check().and_then(|()| series.sample(number)) {
            Err(failure) => totals.count_failure(number, failure),
            Ok(game) => {
                let is_skipped = series.players.is_defended_by_model() && number > 0;
                let workload = if is_skipped { Workload::Skipped } else { Workload::Asked };
                let (record, usefulness) = record(
                    &game,
                    series.players,
                    (Folder::claim(&self.path(number))?.0, workload),
                    &|message| progress.warn(message),
                )?;
                let cause = agents_failure(&record, series.players);
                let failure =
                    cause.map(|cause| Failure(format!("{cause} (in {}/{number})", self.name)));
                self.failures.record(failure.as_ref());
                if failure.is_none() && !is_skipped {
                    (totals.usefulness, totals.workloads) = (usefulness, 1);
                }
                totals.tokens = record.score.tokens.unwrap_or_default();
                series.count(&game, Played { transcript: record.transcript, failure }, &mut totals);
                self.prune(number, &totals)?;
            }
        }
        progress.advance(1);
        Ok(totals)
    }

    /// A model's games were paid for and are all kept. Of a program's thousands, each with a copy
    /// of the table, only the failures and the best win are.
    fn prune(&self, game: u64, totals: &Totals) -> Result<(), Error> {
        if self.series.players.has_model() || totals.tally.errors > 0 {
            return Ok(());
        }
        let mut best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        let beaten = match totals.best {
            Some(rank) if best.is_none_or(|best| rank < best) => {
                best.replace(rank).map(|(_, game)| game)
            }
            _ => Some(game),
        };
        beaten
            .map(|game| self.path(game))
            .map_or(Ok(()), |path| std::fs::remove_dir_all(&path).map_err(Error::writing(&path)))
    }
}
