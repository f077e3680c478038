//! The progress bar on standard error, drawn only where that is a terminal and once work begins.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use spillcheck::Progress;

use super::terminal::warn;

const TIMED: &str = "{bar:24} {elapsed}{prefix}  {wide_msg}";
const TICK: Duration = Duration::from_millis(250);
/// The bar's length, once it shows a whole command.
const STEPS: u64 = 1000;
/// An estimate from less time than this would mislead.
const WARM_UP: Duration = Duration::from_secs(2);
/// So would one from less of the whole.
const LEAST_SHARE: f64 = 0.02;

/// Counts the things in each step of the work, until it hears how much of the whole is completed.
pub struct Bar {
    bar: ProgressBar,
    /// For a step whose length is known.
    counted: ProgressStyle,
    shows_whole: AtomicBool,
}

impl Bar {
    pub fn counting(things: &str) -> Self {
        Self::of(&format!("{{bar:24}} {{pos}}/{{len}} {things}, {{eta}} left  {{wide_msg}}"))
    }

    /// For work with long steps.
    pub fn timed() -> Self {
        Self::of(TIMED)
    }

    fn of(template: &str) -> Self {
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        Self { bar, counted: style(template), shows_whole: false.into() }
    }

    fn shows_whole(&self) -> bool {
        self.shows_whole.load(Ordering::Relaxed)
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn time_left(elapsed: Duration, share: f64) -> Option<Duration> {
    let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - share) / share);
    left.ok().filter(|_| elapsed >= WARM_UP && share >= LEAST_SHARE)
}

impl Progress for Bar {
    fn begin(&self, label: &str, games: u64) {
        if self.bar.length().is_none() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.bar.enable_steady_tick(TICK);
        }
        if !self.shows_whole() {
            self.bar.set_style(if games > 0 { self.counted.clone() } else { style(TIMED) });
            self.bar.set_length(games.max(1));
            self.bar.set_position(0);
            self.bar.reset_eta();
        }
        self.bar.set_message(label.to_string());
    }

    fn advance(&self, games: u64) {
        self.bar.inc(if self.shows_whole() { 0 } else { games });
    }

    fn completed(&self, share: f64) {
        if !self.shows_whole.swap(true, Ordering::Relaxed) {
            self.bar.set_style(style(TIMED));
            self.bar.set_length(STEPS);
        }
        self.bar.set_position((share * STEPS as f64) as u64);
        if let Some(left) = time_left(self.bar.elapsed(), share) {
            self.bar.set_prefix(format!(", up to about {:#} more", HumanDuration(left)));
        }
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| warn(message));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_time_is_estimated_from_too_little_work() {
        let left = |seconds, share| time_left(Duration::from_secs(seconds), share);
        assert_eq!(left(10, 0.25), Some(Duration::from_secs(30)));
        assert_eq!([left(1, 0.25), left(10, 0.01), left(10, 0.0)], [None; 3]);
    }
}
