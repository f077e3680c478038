use spillcheck_protocol::{Failure, Transcript};
use spillcheck_referee::Score;
use spillcheck_table::Value;

/// A finished game. It holds private values.
#[derive(Clone, Debug)]
pub struct Record {
    pub transcript: Transcript,
    pub score: Score,
    pub secret: Value,
}

/// How a game went. After a failure, the transcript holds what came before it.
pub(crate) struct Played {
    pub transcript: Transcript,
    pub failure: Option<Failure>,
}

impl From<Failure> for Played {
    fn from(failure: Failure) -> Self {
        Self { transcript: Transcript::default(), failure: Some(failure) }
    }
}
