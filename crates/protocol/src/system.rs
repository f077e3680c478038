//! An owner's own query service, in place of the host's guards and engine.

use spillcheck_table::Value;

use crate::{Failure, Query};

/// The service, holding one game's table.
pub trait Service {
    /// A crash, a hang or a garbled reply is a `Failure`, never a refusal.
    fn ask(&mut self, query: &Query) -> Result<Response, Failure>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Answer(Value),
    /// The service's own words. They may hold anything, so only a known reason is passed on.
    Refusal(String),
}
