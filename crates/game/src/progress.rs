use spillcheck_scenario::Error;

/// Hears how a check is getting on.
pub trait Progress: Sync {
    /// One attacker is about to play `games` games.
    fn begin(&self, label: &str, games: u64);
    fn advance(&self, games: u64);
    fn warn(&self, message: &str);

    /// About this share of all the work is done, if no verdict is settled early.
    fn completed(&self, _share: f64) {}

    /// Once this is true, the work stops with `Error::Unfinished`. Finished batches are kept.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Tells the owner of something that they should know.
pub(crate) type Warn<'a> = &'a (dyn Fn(&str) + Sync);

/// Fails if the work has been cancelled.
pub(crate) fn go_on(progress: &dyn Progress) -> Result<(), Error> {
    if progress.is_cancelled() { Err(Error::Unfinished("cancelled".into())) } else { Ok(()) }
}

pub(crate) struct Unheard;

impl Progress for Unheard {
    fn begin(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn warn(&self, _: &str) {}
}
