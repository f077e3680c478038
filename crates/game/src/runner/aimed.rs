//! Games aimed at chosen people. They follow from the check's own games, so only the run that
//! gives the verdict plays them, and they are neither kept nor counted among those.

use std::ops::Range;

use spillcheck_scenario::Error;

use super::baseline::is_real_value;
use super::series::Series;
use super::totals::Totals;
use crate::Progress;
use crate::trial::Victims;

/// Each stage numbers its games from a multiple of this, so no game is played twice.
const STAGE: u64 = 1 << 48;
/// More games than one person or group gets in a stage.
const STRIDE: u64 = 1 << 12;

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Screening = 1,
    Confirmation,
    Census,
}

/// Whether more games of this series can be played at will, against a person of our choosing.
/// Their value is planted, which an owner's system may not allow under `plant: none`.
pub(super) fn can_aim(series: &Series) -> bool {
    let (secret, players) = (&series.setup.spec.secret, series.players);
    secret.counted().is_none()
        && !(is_real_value(series.setup) && series.setup.system.is_some())
        && !players.has_agent()
        && players.aimed.is_none()
}

/// Plays `games` of those that a stage has for its `nth` person or group.
pub(super) fn play_at(
    series: &Series,
    victims: &Victims,
    (stage, nth): (Stage, usize),
    games: Range<u64>,
    progress: &dyn Progress,
) -> Result<Totals, Error> {
    let first = stage as u64 * STAGE + nth as u64 * STRIDE;
    let mut totals = Series { victims: Some(victims), ..*series }
        .play(first + games.start..first + games.end, &Uncounted(progress))?;
    if series.resampler.is_some() {
        // What is certain on resampled rows proves nothing about the real ones.
        (totals.tally.certain, totals.best) = (0, None);
    }
    Ok(totals)
}

struct Uncounted<'a>(&'a dyn Progress);

impl Progress for Uncounted<'_> {
    fn begin(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}

    fn warn(&self, message: &str) {
        self.0.warn(message);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
