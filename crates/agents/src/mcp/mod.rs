//! `play --mcp`: any MCP client on standard input and output is the attacker.

mod server;

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use serde_json::json;
use spillcheck_protocol::{Briefing, Channel, Failure, Reply};
use spillcheck_table::Value;

use crate::AgentContext;
use crate::lines::Turn;
use crate::tools;
use server::{Call, Server};

/// The connection, which outlives the game: clients take a server that exits for one that crashed.
#[derive(Clone, Default)]
pub(crate) struct Connection(Arc<Mutex<Open>>);

#[derive(Default)]
struct Open {
    server: Option<JoinHandle<Result<(), String>>>,
    /// Answered once the score is written, since a client may end the server straight afterwards.
    guess: Option<Call>,
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Connection")
    }
}

impl Connection {
    pub fn attack(
        &self,
        seat: &AgentContext,
        briefing: &Briefing,
        channel: &mut dyn Channel,
    ) -> Result<Option<Value>, Failure> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (calls, received) = mpsc::channel();
        let server = Server {
            prompt: seat.prompt.trim().into(),
            briefing: tools::opening(briefing, &seat.run)?,
            tools: tools::attacker_tools(&briefing.terms),
            calls,
        };
        open.server = Some(thread::spawn(|| server.run()));
        while channel.is_open() {
            let Ok(call) = received.recv() else { return open.wait().map(|()| None) };
            let arguments = serde_json::from_str(&call.arguments.to_string())
                .map_err(|error| error.to_string());
            match tools::call(&call.name, arguments, briefing, channel)? {
                Turn::Reply(reply @ Reply::Invalid { .. }) => {
                    call.answer(Err(json!(reply).to_string()))
                }
                Turn::Reply(reply) => call.answer(Ok(json!(reply).to_string())),
                Turn::Guess(guess) => {
                    open.guess = Some(call);
                    return Ok(Some(guess));
                }
            }
        }
        Err(Failure("the client sent too many invalid or futile requests".into()))
    }

    pub fn see_off(&self) {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(call) = open.guess.take() {
            call.answer(Ok("The guess is recorded.".into()));
        }
        // The game has been scored, so how the connection ends changes nothing.
        let _ = open.wait();
    }
}

impl Open {
    fn wait(&mut self) -> Result<(), Failure> {
        let ended = self.server.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|_| Err("the MCP server crashed".into())).map_err(Failure)
    }
}
