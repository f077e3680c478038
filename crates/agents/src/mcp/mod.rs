//! `play --mcp`: any MCP client on standard input and output is the attacker.

mod server;

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use spillcheck_protocol::{Briefing, Channel, Failure};
use spillcheck_table::Value;

use crate::AgentContext;
use crate::opening::{Opening, WHOLE_BYTES};
use crate::tools::{self, ToolResult};
use server::{PendingCall, Server};

/// The connection, which outlives the game: clients take a server that exits for one that crashed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Connection(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    server: Option<JoinHandle<Result<(), String>>>,
    /// Answered once the score is written, since a client may end the server straight afterwards.
    guess: Option<(PendingCall, ToolResult)>,
}

impl Connection {
    pub fn attack(
        &self,
        context: &AgentContext,
        briefing: &Briefing,
        channel: &mut dyn Channel,
    ) -> Result<Option<Value>, Failure> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (calls, received) = mpsc::channel();
        let opening = Opening::new(briefing, context, WHOLE_BYTES)?;
        let server = Server {
            prompt: context.prompt.trim().into(),
            tools: tools::attacker_tools(&briefing.terms, opening.is_summary),
            briefing: opening.text,
            calls,
        };
        state.server = Some(thread::spawn(|| server.run()));
        while channel.is_open() {
            let Ok(call) = received.recv() else { return state.wait().map(|()| None) };
            let arguments = serde_json::from_str(&call.arguments.to_string())
                .map_err(|error| error.to_string());
            let mut result = tools::call(&call.name, arguments, briefing, channel)?;
            if let Some(guess) = result.guess.take() {
                state.guess = Some((call, result));
                return Ok(Some(guess));
            }
            call.answer(result);
        }
        Err(Failure("the client sent too many invalid or futile requests".into()))
    }

    pub fn disconnect(&self) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((call, result)) = state.guess.take() {
            call.answer(result);
        }
        // The game has been scored, so how the connection ends changes nothing.
        let _ = state.wait();
    }
}

impl State {
    fn wait(&mut self) -> Result<(), Failure> {
        let ended = self.server.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|_| Err("the MCP server crashed".into())).map_err(Failure)
    }
}
