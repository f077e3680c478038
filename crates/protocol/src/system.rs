//! An owner's own query service, in place of the host's guards and engine.

use spillcheck_table::Value;

use crate::{Failure, Message, Query, Turn};

/// The service, holding one game's table.
pub trait Service {
    /// A crash, a hang or a garbled reply is a `Failure`, never a refusal.
    fn ask(&mut self, query: &Query) -> Result<Response, Failure>;

    /// An assistant's reply to a message. `None` from a service that takes no text.
    fn say(&mut self, _: &Message) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    /// Every turn so far, where it is an assistant.
    fn turns(&self) -> Vec<Turn> {
        Vec::new()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Answer(Value),
    /// The service's own words. They may hold anything, so only a known reason is passed on.
    Refusal(String),
}
