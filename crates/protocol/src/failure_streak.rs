use std::sync::{Mutex, PoisonError};

use crate::Failure;

const LIMIT: usize = 8;

/// A circuit breaker: after eight failed games in a row, the rest fail without being played. A
/// broken agent or system would otherwise cost a timeout for each game.
#[derive(Debug, Default)]
pub struct FailureStreak(Mutex<Vec<Failure>>);

impl FailureStreak {
    /// Counts a game that has ended. One with no failure ends the streak.
    pub fn record(&self, failure: Option<&Failure>) {
        let mut streak = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match failure {
            Some(failure) => streak.push(failure.clone()),
            None => streak.clear(),
        }
    }

    /// Whether the next game may be played. The error quotes the last failure.
    pub fn check(&self) -> Result<(), Failure> {
        let streak = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        streak.last().filter(|_| streak.len() >= LIMIT).map_or(Ok(()), |last| {
            Err(Failure(format!("not played, after {LIMIT} failures in a row: {last}")))
        })
    }
}
