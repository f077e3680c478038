//! What all work that plays games has in common.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use spillcheck_game as game;
use spillcheck_protocol::Spending;

use crate::error::{Error, within};
use crate::report::text::printable;

pub(crate) const MAX_TRIALS: u64 = 1_000_000_000;

/// What all work that plays games has in common.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Makes the result repeatable. Default: from the operating system.
    pub seed: Option<u64>,
    /// Threads to use. The results do not depend on it. Default: one for each core.
    pub jobs: Option<usize>,
    /// Puts the table's cells and answers in the result, in place of placeholders.
    pub show_private: bool,
    /// Lets players outside this process, or a system on another machine, have real rows.
    pub real_data: bool,
    /// As `--defender` takes it. Default: the scenario's.
    pub defender: Option<String>,
    /// What sandboxed agents may read, each with where they see it if not under `/agent`.
    pub mounts: Vec<(PathBuf, Option<PathBuf>)>,
    /// A file of limits and model settings for every agent. Default: the scenario's.
    pub agent_settings: Option<PathBuf>,
    /// The most requests to assistants, models and systems together. Default: 500 with an
    /// assistant, and else no cap. Reaching a cap leaves a verdict inconclusive.
    pub max_requests: Option<u64>,
    /// The most tokens that assistants and models may read and write between them.
    pub max_total_tokens: Option<u64>,
    /// Hears how the work is getting on. Without one, warnings go unheard.
    pub progress: Option<Arc<dyn Progress>>,
    /// Stops the work.
    pub cancel: Cancel,
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Options").field("seed", &self.seed).finish_non_exhaustive()
    }
}

/// Hears how the work is getting on, from any thread. Its messages are fit for a terminal.
pub trait Progress: Send + Sync {
    /// One attacker is about to play `games` games.
    fn begin(&self, _label: &str, _games: u64) {}
    /// So many more games have been played.
    fn advance(&self, _games: u64) {}
    /// About this share of a whole check or `harden` is done, if no verdict is settled early. It
    /// can fall, as slower games come to light.
    fn completed(&self, _share: f64) {}
    /// Something that the table's owner should know.
    fn warn(&self, _message: &str) {}
}

/// Stops work from another thread. Clones share their state.
#[derive(Clone, Default)]
pub struct Cancel {
    is_cancelled: Arc<AtomicBool>,
    cleanups: Arc<Mutex<Vec<Cleanup>>>,
}

type Cleanup = Box<dyn Fn() + Send>;

impl Cancel {
    /// The work ends with [`Error::Cancelled`] once the games in hand are over. A check, a
    /// search or `harden` keeps what it has finished, for `resume`.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// For a signal handler that will not wait: ends a system's programs, and removes their
    /// copies of the table.
    pub fn clean_up_before_exit(&self) {
        self.cleanups.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|it| it());
    }

    pub(crate) fn on_exit(&self, cleanup: Cleanup) {
        self.cleanups.lock().unwrap_or_else(PoisonError::into_inner).push(cleanup);
    }
}

impl Options {
    /// `resumed` is the folder of work that is being taken up.
    pub(crate) fn seed(&self, resumed: Option<&Path>) -> Result<u64, Error> {
        Ok(self.seed.or_else(|| game::stored_seed(resumed?)).map_or_else(game::fresh_seed, Ok)?)
    }

    pub(crate) fn agents(&self, max_requests: Option<u64>) -> game::AgentOptions {
        let Self { defender, real_data, mounts, agent_settings: settings, .. } = self.clone();
        let spending = Spending::capped(self.max_requests.or(max_requests), self.max_total_tokens);
        game::AgentOptions { defender, real_data, mounts, settings, spending, ..Default::default() }
    }

    pub(crate) fn check(&self, seed: u64, trials: Option<u64>) -> Result<game::Check, Error> {
        let trials = trials.map(|trials| within("trials", trials, 1..=MAX_TRIALS)).transpose()?;
        Ok(game::Check {
            seed,
            trials,
            jobs: self.jobs,
            agents: self.agents(None),
            ..Default::default()
        })
    }

    pub(crate) fn warn(&self, message: &str) {
        self.progress.iter().for_each(|progress| progress.warn(&printable(message)));
    }

    /// Does `work` under this progress and cancellation.
    pub(crate) fn watch<T>(
        &self,
        work: impl FnOnce(&dyn game::Progress) -> Result<T, game::Error>,
    ) -> Result<T, Error> {
        let is_cancelled = || game::Progress::is_cancelled(&Watcher(self));
        if is_cancelled() {
            return Err(Error::Cancelled);
        }
        work(&Watcher(self)).map_err(|error| match error {
            game::Error::Unfinished(_) if is_cancelled() => Error::Cancelled,
            error => error.into(),
        })
    }
}

struct Watcher<'a>(&'a Options);

impl game::Progress for Watcher<'_> {
    fn begin(&self, label: &str, games: u64) {
        self.0.progress.iter().for_each(|progress| progress.begin(&printable(label), games));
    }

    fn advance(&self, games: u64) {
        self.0.progress.iter().for_each(|progress| progress.advance(games));
    }

    fn completed(&self, share: f64) {
        self.0.progress.iter().for_each(|progress| progress.completed(share));
    }

    fn warn(&self, message: &str) {
        self.0.warn(message);
    }

    fn is_cancelled(&self) -> bool {
        self.0.cancel.is_cancelled.load(Ordering::Relaxed)
    }
}
