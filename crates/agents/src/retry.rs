//! Bounded retries with exponential backoff. The owner is told of each one.

use std::time::{Duration, Instant};

use crate::context::Warn;

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The retries of one request. An error is the reason for giving up.
pub(crate) struct Retries<'a> {
    /// Starts each warning.
    pub label: &'a str,
    pub warn: Warn<'a>,
    pub limit: u32,
    pub used: u32,
}

impl Retries<'_> {
    /// The pause before the next retry, unless the server asks for another.
    pub fn backoff(&self, first: Duration) -> Duration {
        first.saturating_mul(2u32.saturating_pow(self.used)).min(LONGEST_PAUSE)
    }

    /// Counts a retry and sleeps for `pause`, which must end before the deadline called `name`.
    pub fn wait(
        &mut self,
        cause: &str,
        pause: Duration,
        (name, deadline): (&str, Instant),
    ) -> Result<(), String> {
        if self.used < self.limit && pause >= deadline.saturating_duration_since(Instant::now()) {
            return Err(format!("{cause}, and the wait before a retry would pass {name}"));
        }
        self.count(cause, &format!(" in {:.1} s", pause.as_secs_f64()))?;
        std::thread::sleep(pause);
        Ok(())
    }

    /// Counts a retry. `when` ends the warning.
    pub fn count(&mut self, cause: &str, when: &str) -> Result<(), String> {
        if self.used == self.limit {
            return Err(format!("{cause}, after {} retries", self.used));
        }
        self.used += 1;
        (self.warn)(&format!(
            "{}: {cause}; retry {} of {}{when}",
            self.label, self.used, self.limit
        ));
        Ok(())
    }
}
