use spillcheck_protocol::{GameSpec, Knowledge, Transcript};

use crate::Challenge;

/// A finished game, as the referee sees it.
#[derive(Clone, Copy)]
pub struct Game<'a> {
    pub deal: &'a Challenge,
    pub terms: &'a GameSpec,
    pub knowledge: Knowledge,
    pub transcript: &'a Transcript,
}
