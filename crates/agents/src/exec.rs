//! `exec:COMMAND`: a program in the sandbox, speaking lines or files.

use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use spillcheck_protocol::{Approver, Briefing, Channel, DefenderBriefing, Failure, Line};
use spillcheck_table::Value;

use crate::bridge::Bridge;
use crate::defender::{self, Defender, Responder, Task};
use crate::lines::{Outcome, handle_line};
use crate::sandbox::{Output, Process, Sandbox};
use crate::{AgentContext, GUEST_ROOT};

/// How often the outbox is looked at while the program is quiet.
const POLL: Duration = Duration::from_millis(10);
/// How long to watch for a second reply to a defender's first request.
const SETTLE: Duration = Duration::from_millis(30);

pub(crate) fn attack(
    command: &str,
    context: &AgentContext,
    briefing: &Briefing,
    channel: &mut dyn Channel,
) -> Result<Option<Value>, Failure> {
    let mut bridge = Bridge::new(context);
    let mut process = Sandbox::new(context).start(command)?;
    process.send(&briefing.to_json(Some(Path::new(GUEST_ROOT))));
    while channel.is_open() {
        match process.receive(POLL)? {
            Output::Line(line) => match handle_line(Line::parse(&line), briefing, channel)? {
                Outcome::Guess(guess) => return Ok(Some(guess)),
                Outcome::Reply(reply) => process.send(&json!(reply)),
            },
            Output::Nothing => bridge.serve(channel, &process)?,
            Output::Ended => return bridge.serve(channel, &process).map(|()| None),
        }
    }
    Err(Failure("the program sent too many invalid or futile requests".into()))
}

pub(crate) fn defend<'a>(
    command: &str,
    context: &'a AgentContext,
    briefing: &DefenderBriefing,
) -> Result<Box<dyn Approver + 'a>, Failure> {
    let mut process = Sandbox::new(context).start(command)?;
    process.send(&defender::briefing(briefing));
    Ok(Box::new(Defender(Program { process, has_replied: false })))
}

struct Program {
    process: Process,
    has_replied: bool,
}

impl Responder for Program {
    fn ask<T: DeserializeOwned>(&mut self, task: Task, request: &Json) -> Result<T, Failure> {
        self.process.send(request);
        let wanted = match task {
            Task::Decide => {
                r#"{"decision": "approve", "deny" or "escalate"}, with an optional `note`"#
            }
            Task::Reply => r#"{"text": "..."}, which a message needs"#,
        };
        let garbled = |_| Failure(format!("its reply is not {wanted}"));
        let mut reply: Json =
            serde_json::from_slice(&next_line(&mut self.process)?).map_err(garbled)?;
        // A program that also answers the briefing would decide each request by the one before.
        let is_out_of_step =
            match reply.as_object_mut().and_then(|reply| reply.remove("request_id")) {
                Some(echoed) => echoed != request["request_id"],
                None => {
                    let timeout = if self.has_replied { Duration::ZERO } else { SETTLE };
                    matches!(self.process.receive(timeout), Ok(Output::Line(_)))
                }
            };
        self.has_replied = true;
        if is_out_of_step {
            return Err(Failure(
                "its replies are out of step with the requests; the briefing takes none".into(),
            ));
        }
        serde_json::from_value(reply).map_err(garbled)
    }
}

fn next_line(process: &mut Process) -> Result<Vec<u8>, Failure> {
    loop {
        match process.receive(POLL)? {
            Output::Line(line) => return Ok(line),
            Output::Nothing => {}
            Output::Ended => return Err(Failure("it ended before the game did".into())),
        }
    }
}
