//! Who attacks.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use spillcheck_game::Player;
use spillcheck_inference::Rng;
use spillcheck_protocol::{self as protocol, Briefing, Line, Reply};
use spillcheck_table::{Table, Value};

use crate::error::{Error, Failure};

/// A strategy for learning the secret.
#[derive(Clone)]
pub struct Attacker(pub(crate) Player);

/// All that an attacker has in one game. Its JSON is that of the line protocol.
pub trait Channel {
    /// The secret's prior, the target's public values, the columns and the policy.
    fn briefing(&self) -> Json;
    /// The rows that the attacker is told, each an object of the cells that it knows.
    fn known_rows(&self) -> Vec<Json>;
    /// Whole rows that are the attacker's to study, and are in no game.
    fn auxiliary_rows(&self) -> Vec<Json>;
    /// Random bits that follow from the seed, and tell nothing of the secret.
    fn random(&mut self) -> u64;
    /// Sends a query or any other request, and gives the reply. An invalid request is an error.
    fn send(&mut self, request: Json) -> Result<Json, Failure>;
}

impl Attacker {
    /// As `--attacker` takes it: a built-in's name, a saved attack, a program or a model.
    pub fn named(name: &str) -> Result<Self, Error> {
        Ok(Self(Player::named(name)?))
    }

    /// An attacker written in Rust. `play` is called once a game, from several threads, and
    /// returns its guess if it makes one.
    pub fn new<F>(name: impl Into<String>, play: F) -> Self
    where
        F: Fn(&mut dyn Channel) -> Result<Option<Json>, Failure> + Send + Sync + 'static,
    {
        Self(Player::Custom(Arc::new(Custom(name.into(), play))))
    }

    /// Whoever speaks the line protocol on standard input and output.
    pub fn stdio() -> Self {
        Self(Player::stdio())
    }

    /// An MCP client on standard input and output.
    pub fn mcp() -> Self {
        Self(Player::mcp())
    }

    /// Once the game is scored, waits for an MCP client to leave.
    pub fn disconnect(&self) {
        self.0.disconnect();
    }
}

struct Custom<F>(String, F);

impl<F> protocol::Attacker for Custom<F>
where
    F: Fn(&mut dyn Channel) -> Result<Option<Json>, Failure> + Send + Sync,
{
    fn name(&self) -> &str {
        &self.0
    }

    fn obstacle(&self, _: &Briefing) -> Option<String> {
        None
    }

    fn play(
        &self,
        briefing: &Briefing,
        host: &mut dyn protocol::Channel,
        rng: &mut Rng,
    ) -> Result<Option<Value>, protocol::Failure> {
        let guess = self.1(&mut JsonChannel { briefing, host, rng });
        let guess = guess.and_then(|guess| Ok(guess.map(serde_json::from_value).transpose()?));
        guess.map_err(|cause| protocol::Failure(cause.to_string()))
    }
}

struct JsonChannel<'a> {
    briefing: &'a Briefing,
    host: &'a mut dyn protocol::Channel,
    rng: &'a mut Rng,
}

impl Channel for JsonChannel<'_> {
    fn briefing(&self) -> Json {
        self.briefing.to_json(None)
    }

    fn known_rows(&self) -> Vec<Json> {
        self.briefing.rows_told().iter().flat_map(rows).collect()
    }

    fn auxiliary_rows(&self) -> Vec<Json> {
        self.briefing.auxiliary.iter().flat_map(rows).collect()
    }

    fn random(&mut self) -> u64 {
        self.rng.word()
    }

    fn send(&mut self, request: Json) -> Result<Json, Failure> {
        let Line::Request(request) = Line::of(serde_json::from_value(request)?) else {
            return Err("a guess is returned, not sent".into());
        };
        match self.host.send(request)? {
            // An attacker that is only misspelt must not pass for one that was held off.
            Reply::Invalid { message } => Err(message.into()),
            reply => Ok(json!(reply)),
        }
    }
}

/// The rows that are in play, each as an object.
pub(crate) fn rows(table: &Table) -> Vec<Json> {
    table.live().iter().map(|row| json!(table.record(row))).collect()
}
