//! A check's games with an outside agent. Each needs a run folder, and cannot be played again to
//! order, so each is kept in the checkpoint on its own.

use std::sync::{Mutex, PoisonError};

use spillcheck_protocol::{Failure, FailureStreak};
use spillcheck_scenario::{Error, slug};

use super::play::record;
use super::series::Series;
use super::totals::Totals;
use crate::Progress;
use crate::progress::go_on;
use crate::store::Folder;
use crate::trial::Played;

pub(crate) struct AgentGames<'a> {
    series: &'a Series<'a>,
    /// Holds a run folder for each game, named by its number.
    folder: Folder,
    /// That folder's path within the check's.
    name: String,
    failures: FailureStreak,
    best: Mutex<Option<(u8, u64)>>,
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
            folder: Folder { path: out.path.join(&name) },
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
                let (record, usefulness) = record(
                    &game,
                    series.players,
                    Folder::claim(&self.path(number))?.0,
                    &|message| progress.warn(message),
                )?;
                // A program that crashed behind a shell, or whose guess was malformed, has not been held off.
                let gave_up = record.transcript.guess.is_none() && !record.score.attack_success;
                let cause = record
                    .score
                    .error
                    .or(gave_up.then(|| "the attacker ended without a valid guess".into()));
                let failure =
                    cause.map(|cause| Failure(format!("{cause} (in {}/{number})", self.name)));
                self.failures.record(failure.as_ref());
                if failure.is_none() {
                    totals.usefulness = usefulness;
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
