//! The attacker's side of the line protocol: one JSON object a line, each way.

use std::io::{BufRead, ErrorKind, Read, Write};
use std::path::PathBuf;

use serde::Serialize;
use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Failure, Line, MAX_LINE_BYTES, Request};
use spillcheck_table::Value;

use crate::folder::briefing_json;

/// An attacker on this process's standard input and output.
pub(crate) struct Stdio {
    /// The run folder's `shared/api/`.
    pub api: PathBuf,
}

impl Attacker for Stdio {
    fn name(&self) -> &str {
        "stdin"
    }

    fn obstacle(&self, _: &Briefing) -> Option<String> {
        None
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        _: &mut Rng,
    ) -> Result<Option<Value>, Failure> {
        let mut output = std::io::stdout().lock();
        send(&mut output, &briefing_json(briefing, &self.api))?;
        converse(briefing, channel, &mut std::io::stdin().lock(), &mut output)
    }
}

fn converse(
    briefing: &Briefing,
    channel: &mut dyn Channel,
    input: &mut impl BufRead,
    output: &mut impl Write,
) -> Result<Option<Value>, Failure> {
    while channel.is_open() {
        let read = read_line(input)
            .map_err(|error| Failure(format!("could not read from the attacker: {error}")))?;
        let Some(line) = read else { break };
        if line.trim_ascii().is_empty() && line.len() <= MAX_LINE_BYTES {
            continue;
        }
        let request = match Line::parse(&line) {
            Line::Request(request) => request,
            Line::Guess(guess) => match briefing.terms.secret.decompose(&guess) {
                Ok(_) => return Ok(Some(guess)),
                Err(error) => Request::Invalid(error),
            },
        };
        send(output, &channel.send(request)?)?;
    }
    Ok(None)
}

/// The next line. Of one that is too long, it keeps only enough to show that.
fn read_line(input: &mut impl BufRead) -> std::io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.pop_if(|last| *last == b'\n').is_none() && line.len() > MAX_LINE_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line))
}

/// An attacker that has stopped listening may still have a guess on its way.
fn send(output: &mut impl Write, message: &impl Serialize) -> Result<(), Failure> {
    let line = serde_json::to_string(message).map_err(|error| Failure(error.to_string()))?;
    match writeln!(output, "{line}").and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure(format!("could not write to the attacker: {error}")))
        }
        _ => Ok(()),
    }
}
