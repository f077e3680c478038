//! Estimates how much of a whole command is done. Games differ a thousandfold in cost, so each
//! part of the work is priced by the time that its own steps have taken.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::Progress;

/// Passes everything on, and adds the share that is completed.
pub(crate) struct Estimate<'a> {
    progress: &'a dyn Progress,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the label that each is begun with.
    parts: HashMap<String, Part>,
    current: String,
    /// The time of the last step, in seconds from the start.
    last: f64,
}

#[derive(Clone, Copy, Default)]
struct Part {
    seconds: f64,
    done: u64,
    left: u64,
}

impl Part {
    fn seconds_each(&self) -> Option<f64> {
        (self.done > 0).then(|| self.seconds / self.done as f64)
    }
}

impl State {
    /// A part that has not begun is priced at the mean of the others.
    fn share(&self) -> Option<f64> {
        let known: Vec<_> = self.parts.values().filter_map(Part::seconds_each).collect();
        let usual = known.iter().sum::<f64>() / known.len().max(1) as f64;
        let cost = |part: &Part| part.left as f64 * part.seconds_each().unwrap_or(usual);
        let left: f64 = self.parts.values().map(cost).sum();
        (usual > 0.0).then(|| self.last / (self.last + left))
    }

    fn advance(&mut self, games: u64, now: f64) {
        if let Some(part) = self.parts.get_mut(&self.current) {
            (part.done, part.left) = (part.done + games, part.left.saturating_sub(games));
            part.seconds += now - self.last;
        }
        self.last = now;
    }
}

impl<'a> Estimate<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, started: Instant::now(), state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// At most so many more games are to come under `label`.
    pub fn expect(&self, label: &str, games: u64) {
        self.state().parts.entry(label.into()).or_default().left = games;
    }
}

impl Progress for Estimate<'_> {
    fn begin(&self, label: &str, games: u64) {
        let mut state = self.state();
        (state.current, state.last) = (label.into(), self.started.elapsed().as_secs_f64());
        let part = state.parts.entry(label.into()).or_default();
        part.left = part.left.max(games);
        self.progress.begin(label, games);
    }

    fn advance(&self, games: u64) {
        let mut state = self.state();
        state.advance(games, self.started.elapsed().as_secs_f64());
        self.progress.advance(games);
        state.share().inspect(|&share| self.progress.completed(share));
    }

    fn warn(&self, message: &str) {
        self.progress.warn(message);
    }

    fn is_cancelled(&self) -> bool {
        self.progress.is_cancelled()
    }
}

/// Work that is one stretch of a larger whole.
pub(crate) struct Stretch<'a> {
    pub progress: &'a dyn Progress,
    pub shares: Range<f64>,
}

impl Progress for Stretch<'_> {
    fn begin(&self, label: &str, games: u64) {
        self.progress.begin(label, games);
    }

    fn advance(&self, games: u64) {
        self.progress.advance(games);
    }

    fn completed(&self, share: f64) {
        self.progress.completed(self.shares.start + share * (self.shares.end - self.shares.start));
    }

    fn warn(&self, message: &str) {
        self.progress.warn(message);
    }

    fn is_cancelled(&self) -> bool {
        self.progress.is_cancelled()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_games_weigh_more_than_quick_ones() {
        let mut state = State::default();
        for label in ["quick", "slow", "later"] {
            state.parts.insert(label.into(), Part { left: 100, ..Part::default() });
        }
        assert_eq!(state.share(), None);
        state.current = "quick".into();
        state.advance(100, 1.0);
        state.current = "slow".into();
        state.advance(10, 10.9);
        // Left: 90 slow games at 0.99 s, and 100 at the mean of 0.5 s.
        assert!((state.share().unwrap() - 10.9 / (10.9 + 89.1 + 50.0)).abs() < 1e-9);
    }
}
