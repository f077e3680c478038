//! Cuts a check's games into batches, and plays those that are neither kept nor another shard's.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Progress;
use super::agent_games::AgentGames;
use super::sweep::{Series, Sweep};
use crate::folder::checkpoint::Checkpoint;
use crate::{Error, Shard};

/// Games between two writes to the checkpoint. Those against an owner's system are far slower.
const BATCH: u64 = 500;
const SYSTEM_BATCH: u64 = 24;

/// A run of consecutive games of one attacker against one policy.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Batch {
    /// The position of the scenario and policy among those checked, and of the attacker there.
    place: (usize, usize),
    games: Range<u64>,
}

pub(super) struct Batches<'a> {
    checkpoint: Checkpoint<Batch, Sweep>,
    pub shard: Option<Shard>,
    progress: &'a dyn Progress,
    /// How many batches have been shared out so far.
    numbered: u64,
    games: u64,
    first_error: Option<String>,
}

impl<'a> Batches<'a> {
    pub fn new(
        checkpoint: Checkpoint<Batch, Sweep>,
        shard: Option<Shard>,
        progress: &'a dyn Progress,
    ) -> Self {
        // A check that was extended has a short batch and a full one of the same games.
        let mut longest: HashMap<_, u64> = HashMap::new();
        for (batch, sweep) in &checkpoint.done {
            let games = longest.entry((batch.place, batch.games.start)).or_default();
            *games = sweep.tally.trials.max(*games);
        }
        let kept: u64 = longest.values().sum();
        if kept > 0 && shard.is_none() {
            progress.warn(&format!("resuming after {kept} finished games"));
        }
        Self { checkpoint, shard, progress, numbered: 0, games: 0, first_error: None }
    }

    /// This shard's part of `trials` games, or all of them where there are no shards.
    pub fn share(
        &mut self,
        place: (usize, usize),
        series: &Series,
        agent_games: Option<AgentGames>,
        trials: u64,
    ) -> Result<Sweep, Error> {
        let size = if agent_games.is_some() { 1 } else { size(series) };
        let (first, shard) = (self.numbered, self.shard);
        self.numbered += trials.div_ceil(size);
        let own = cut(trials, size)
            .filter(|games| shard.is_none_or(|shard| shard.owns(first + games.start / size)));
        let sweep = self.play(place, series, agent_games, own)?;
        self.games += sweep.tally.trials - sweep.tally.errors;
        let error = sweep.first_error.as_ref().map(|(_, cause)| cause);
        self.first_error = self.first_error.take().or(error.or(unprobed(series)).cloned());
        Ok(sweep)
    }

    /// Games whose result every shard needs.
    pub fn all(&self, place: (usize, usize), series: &Series, trials: u64) -> Result<Sweep, Error> {
        self.play(place, series, None, cut(trials, size(series)))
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
    ) -> Result<Sweep, Error> {
        let (arena, player, progress) = (series.arena, &series.cast.attacker, self.progress);
        progress.begin(
            &format!("{}, {}, {}", arena.scenario.name, arena.policy.name, player.name()),
            batches.clone().map(|games| games.end - games.start).sum(),
        );
        let batch = |games: Range<u64>, play: &dyn Fn() -> Result<Sweep, Error>| {
            let batch = Batch { place, games };
            if let Some(kept) = self.checkpoint.done.get(&batch) {
                progress.advance(kept.tally.trials);
                return Ok(kept.clone());
            }
            let played = play()?;
            // A batch with a failed game is not kept, so that a resumed check tries it again.
            if played.tally.errors == 0 && unprobed(series).is_none() {
                self.checkpoint.keep(&batch, &played)?;
            }
            Ok(played)
        };
        match (player.inside(), agent_games) {
            (_, Some(agent)) => batches
                .par_bridge()
                .map(|games| batch(games.clone(), &|| agent.play(games.start, progress)))
                .try_reduce(Sweep::default, |a, b| Ok(a.merge(b))),
            (Some(attacker), None) => batches.try_fold(Sweep::default(), |total, games| {
                let play = || Ok(series.play(attacker, games.clone(), progress));
                Ok(total.merge(batch(games.clone(), &play)?))
            }),
            (None, None) => {
                Err(Error::Unfinished(format!("`{}` has no folder to play in", player.name())))
            }
        }
    }
}

/// Why the probes failed, if they did. Attackers then play in the dark, and lose for that reason.
fn unprobed<'a>(series: &Series<'a>) -> Option<&'a String> {
    series.arena.facing.as_ref()?.probed.error.as_ref()
}

fn size(series: &Series) -> u64 {
    if series.arena.facing.is_some() { SYSTEM_BATCH } else { BATCH }
}

fn cut(trials: u64, size: u64) -> impl Iterator<Item = Range<u64>> + Clone + Send {
    (0..trials.div_ceil(size)).map(move |nth| nth * size..trials.min((nth + 1) * size))
}
