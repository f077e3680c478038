//! Cuts a check's games into batches, and plays those that are neither kept nor another shard's.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spillcheck_scenario::Error;

use super::agent_games::AgentGames;
use super::series::Series;
use super::totals::Totals;
use crate::store::Checkpoint;
use crate::{Progress, Shard};

/// Games between two writes to the checkpoint. Those against an owner's system are far slower.
const BATCH: u64 = 500;
const SYSTEM_BATCH: u64 = 24;

/// A run of consecutive games of one attacker against one policy.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Batch {
    /// The number of the scenario and policy among those checked, and of the attacker there.
    place: (usize, usize),
    games: Range<u64>,
}

/// The finished batches of one command.
pub(crate) type Kept = Checkpoint<Batch, Totals>;

impl Kept {
    /// Says how many games need not be played again, if any.
    pub fn announce(&self, progress: &dyn Progress) {
        // A check that was extended has a short batch and a full one of the same games.
        let mut longest: HashMap<_, u64> = HashMap::new();
        for (batch, totals) in &self.done {
            let games = longest.entry((batch.place, batch.games.start)).or_default();
            *games = totals.tally.trials.max(*games);
        }
        let kept: u64 = longest.values().sum();
        if kept > 0 {
            progress.warn(&format!("resuming after {kept} finished games"));
        }
    }
}

pub(crate) struct Batches<'a> {
    checkpoint: &'a Kept,
    pub shard: Option<Shard>,
    progress: &'a dyn Progress,
    /// How many batches have been shared out so far.
    numbered: u64,
    games: u64,
    first_error: Option<String>,
}

impl<'a> Batches<'a> {
    pub fn new(checkpoint: &'a Kept, shard: Option<Shard>, progress: &'a dyn Progress) -> Self {
        Self { checkpoint, shard, progress, numbered: 0, games: 0, first_error: None }
    }

    /// This shard's part of `games`, or all of them where there are no shards.
    pub fn share(
        &mut self,
        place: (usize, usize),
        series: &Series,
        agent_games: Option<AgentGames>,
        games: Range<u64>,
    ) -> Result<Totals, Error> {
        let size = if agent_games.is_some() { 1 } else { size(series) };
        let (first, shard) = (self.numbered, self.shard);
        let start = games.start;
        self.numbered += (games.end - start).div_ceil(size);
        let own = cut(games, size).filter(|batch| {
            shard.is_none_or(|shard| shard.owns(first + (batch.start - start) / size))
        });
        let totals = self.play(place, series, agent_games, own)?;
        self.games += totals.tally.trials - totals.tally.errors;
        let error = totals.first_error.as_ref().map(|(_, cause)| cause);
        self.first_error =
            self.first_error.take().or(error.or(series.setup.probe_error()).cloned());
        Ok(totals)
    }

    /// Games whose result every shard needs.
    pub fn all(
        &self,
        place: (usize, usize),
        series: &Series,
        trials: u64,
    ) -> Result<Totals, Error> {
        self.play(place, series, None, cut(0..trials, size(series)))
    }

    /// How many games were finished. A shard has no summary to tell of errors in, so it fails.
    pub fn finish(&self) -> Result<u64, Error> {
        match (self.shard, &self.first_error) {
            (Some(shard), Some(cause)) => {
                Err(Error::Unfinished(format!("shard {shard} could not finish its games: {cause}")))
            }
            _ => Ok(self.games),
        }
    }

    fn play(
        &self,
        place: (usize, usize),
        series: &Series,
        agent_games: Option<AgentGames>,
        mut batches: impl Iterator<Item = Range<u64>> + Clone + Send,
    ) -> Result<Totals, Error> {
        let progress = self.progress;
        progress.begin(&series.label(), batches.clone().map(|games| games.end - games.start).sum());
        let batch = |games: Range<u64>, play: &dyn Fn() -> Result<Totals, Error>| {
            let batch = Batch { place, games };
            // An earlier release kept no count for each cell, without which there is no verdict.
            let is_whole = |kept: &&Totals| kept.cells.len() == series.empty().cells.len();
            if let Some(kept) = self.checkpoint.done.get(&batch).filter(is_whole) {
                progress.advance(kept.tally.trials);
                return Ok(kept.clone());
            }
            let played = play()?;
            // A batch with a failed game is not kept, so that a resumed check tries it again.
            if played.tally.errors == 0 && series.setup.probe_error().is_none() {
                self.checkpoint.keep(&batch, &played)?;
            }
            Ok(played)
        };
        match agent_games {
            Some(agent) => batches
                .par_bridge()
                .map(|games| batch(games.clone(), &|| agent.play(games.start, progress)))
                .try_reduce(Totals::default, |a, b| Ok(a.merge(b))),
            None => batches.try_fold(Totals::default(), |total, games| {
                Ok(total.merge(batch(games.clone(), &|| series.play(games.clone(), progress))?))
            }),
        }
    }
}

fn size(series: &Series) -> u64 {
    if series.setup.system.is_some() { SYSTEM_BATCH } else { BATCH }
}

fn cut(games: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> + Clone + Send {
    let end = games.end;
    games.step_by(size as usize).map(move |start| start..end.min(start + size))
}
