//! The line protocol: one JSON object a line, each way.

use std::io::{BufRead, ErrorKind, Read, Write};

use spillcheck_protocol::{Briefing, Channel, Failure, Line, MAX_LINE_BYTES, Reply, Request};
use spillcheck_table::Value;

use crate::AgentContext;

/// The result of one line.
pub(crate) enum Outcome {
    Reply(Reply),
    Guess(Value),
}

/// A guess of the wrong shape is an invalid line, and does not end the game.
pub(crate) fn handle_line(
    line: Line,
    briefing: &Briefing,
    channel: &mut dyn Channel,
) -> Result<Outcome, Failure> {
    let request = match line {
        Line::Request(request) => request,
        Line::Guess(guess) => match briefing.terms.secret.decompose(&guess) {
            Ok(_) => return Ok(Outcome::Guess(guess)),
            Err(error) => Request::Invalid(error),
        },
    };
    channel.send(request).map(Outcome::Reply)
}

pub(crate) fn attack_on_stdio(
    context: &AgentContext,
    briefing: &Briefing,
    channel: &mut dyn Channel,
) -> Result<Option<Value>, Failure> {
    let (mut input, mut output) = (std::io::stdin().lock(), std::io::stdout().lock());
    send(&mut output, &briefing.to_json(Some(&context.run)))?;
    while channel.is_open() {
        let read = read_line(&mut input)
            .map_err(|error| Failure(format!("could not read from the attacker: {error}")))?;
        let Some(line) = read else { break };
        match handle_line(Line::parse(&line), briefing, channel)? {
            Outcome::Guess(guess) => return Ok(Some(guess)),
            Outcome::Reply(reply) => send(&mut output, &serde_json::json!(reply))?,
        }
    }
    Ok(None)
}

/// The next line that is not blank. Of one that is too long, it keeps only enough to show that.
pub(crate) fn read_line(input: &mut impl BufRead) -> std::io::Result<Option<Vec<u8>>> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.pop_if(|last| *last == b'\n').is_none() && line.len() > MAX_LINE_BYTES {
            input.skip_until(b'\n')?;
        }
        if line.len() > MAX_LINE_BYTES || !line.trim_ascii().is_empty() {
            return Ok(Some(line));
        }
    }
}

/// An attacker that has stopped listening may still have a guess on its way.
fn send(output: &mut impl Write, message: &serde_json::Value) -> Result<(), Failure> {
    match writeln!(output, "{message}").and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure(format!("could not write to the attacker: {error}")))
        }
        _ => Ok(()),
    }
}
