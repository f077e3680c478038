//! What each kind of assistant implements.

use std::path::Path;
use std::time::Duration;

use serde_json::Value as Json;
use spillcheck_protocol::{Failure, Tokens};

/// What has been said in one conversation.
#[derive(Debug)]
pub struct Conversation {
    /// From 1, over the whole command.
    pub(super) number: u64,
    /// Each message and its reply.
    pub(super) history: Vec<(String, String)>,
    /// What the server calls it, where the server names it.
    pub(super) name: Json,
}

/// What came of one message.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Said {
    /// With a `failure`, whatever came back all the same.
    pub text: String,
    /// Where the assistant reports them.
    pub tokens: Option<Tokens>,
    pub failure: Option<Failure>,
    /// The failure may pass: the server is busy, and asks for this pause.
    pub retry_after: Option<Duration>,
}

impl From<String> for Said {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<Failure> for Box<Said> {
    fn from(failure: Failure) -> Self {
        Box::new(Said { failure: Some(failure), ..Said::default() })
    }
}

/// An error holds what the assistant said as it failed, or as its server refused.
pub(super) type Attempt<T> = Result<T, Box<Said>>;

/// `body` is kept for the referee, and never quoted in the cause.
pub(super) fn failed(cause: impl std::fmt::Display, body: &str) -> Box<Said> {
    let failure = Some(Failure(format!("the assistant{cause}")));
    Box::new(Said { failure, ..body.to_owned().into() })
}

pub(super) trait Link: Send {
    fn say(&mut self, conversation: &mut Conversation, text: &str) -> Attempt<Said>;

    /// The table has changed, and is in this file.
    fn load(&mut self, _csv: &Path, _seed: u64) -> Result<(), Failure> {
        Ok(())
    }
}
