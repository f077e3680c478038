use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spillcheck_game::Progress;

use super::terminal::inert;

/// A progress bar on standard error, drawn only where that is a terminal.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {pos}/{len} games, {eta} left  {wide_msg}");
        let bar =
            ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn begin(&self, label: &str, games: u64) {
        self.0.set_length(games);
        self.0.reset();
        self.0.set_message(inert(label));
    }

    fn advance(&self, games: u64) {
        self.0.inc(games);
    }

    fn warn(&self, message: &str) {
        self.0.suspend(|| super::warn(message));
    }
}
