//! A system that is a program: a JSON object a line, each way. It is the owner's own, so it runs
//! outside the sandbox.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use spillcheck_protocol::{Failure, MAX_LINE_BYTES};

use super::messages::{JsonConnection, TableFolder, Transport};
use crate::backend::{Backend, Connection, SystemOptions, locked};

/// How long a program has to exit by itself once its input ends.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

pub(super) struct Program {
    command: String,
    options: SystemOptions,
    tables: Arc<TableFolder>,
    running: Arc<Mutex<Vec<Pid>>>,
}

struct Process {
    child: Child,
    /// A thread does the writing and reading, so that a program that hangs cannot block a game.
    messages: Option<Sender<String>>,
    replies: Receiver<Result<Vec<u8>, &'static str>>,
    options: SystemOptions,
    running: Arc<Mutex<Vec<Pid>>>,
}

impl Program {
    pub fn new(command: &str, options: &SystemOptions) -> Result<Self, String> {
        let (command, options) = (command.into(), options.clone());
        Ok(Self { command, options, tables: TableFolder::new()?, running: Arc::default() })
    }
}

impl Backend for Program {
    /// Variables, flags and URLs may hold a key, so only the program's first words are shown.
    fn name(&self) -> String {
        let words = self.command.split_whitespace().skip_while(|word| word.contains('='));
        let is_plain =
            |word: &&str| !word.starts_with('-') && !word.contains(['=', ':', '\'', '"']);
        format!("exec:{}", words.take(2).take_while(is_plain).collect::<Vec<_>>().join(" "))
    }

    fn identity(&self) -> String {
        self.command.clone()
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        let errors = if self.options.shows_errors { Stdio::inherit() } else { Stdio::null() };
        let mut command = Command::new("sh");
        command.args(["-c", &self.command]).process_group(0);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn();
        let mut child =
            started.map_err(|error| Failure(format!("could not start the system: {error}")))?;
        locked(&self.running).push(Pid::from_child(&child));
        let ((messages, unsent), (sender, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        if let Some((mut input, output)) = child.stdin.take().zip(child.stdout.take()) {
            let mut output = BufReader::new(output);
            std::thread::spawn(move || {
                unsent
                    .iter()
                    .try_for_each(|line| sender.send(round_trip(line, &mut input, &mut output)))
            });
        }
        let (options, running) = (self.options.clone(), self.running.clone());
        let process = Process { child, messages: Some(messages), replies, options, running };
        Ok(Box::new(JsonConnection::new(process, self.tables.clone())))
    }

    fn abandon(&self) {
        locked(&self.running).iter().for_each(|&group| kill_group(group));
        self.tables.remove();
    }
}

const STOPPED: &str = "stopped before it replied";

fn round_trip(
    line: String,
    input: &mut ChildStdin,
    output: &mut BufReader<ChildStdout>,
) -> Result<Vec<u8>, &'static str> {
    input.write_all((line + "\n").as_bytes()).map_err(|_| STOPPED)?;
    let mut reply = Vec::new();
    while reply.trim_ascii().is_empty() {
        let room = (MAX_LINE_BYTES + 1 - reply.len()) as u64;
        match output.by_ref().take(room).read_until(b'\n', &mut reply) {
            _ if reply.len() > MAX_LINE_BYTES => return Err("replied with more than 16 MiB"),
            Ok(1..) => {}
            _ => return Err(STOPPED),
        }
    }
    // A spare line would be taken for the answer to the next query.
    match output.buffer().trim_ascii().is_empty() {
        true => Ok(reply),
        false => Err("wrote more than one line for one message; send logs to standard error"),
    }
}

/// A group that has already gone is no error.
fn kill_group(group: Pid) {
    let _ = kill_process_group(group, Signal::KILL);
}

impl Process {
    /// Gives the program a moment to exit by itself.
    fn exit_status(&mut self) -> Option<std::process::ExitStatus> {
        self.messages = None;
        (0..GRACE.as_millis() / POLL.as_millis()).find_map(|_| {
            self.child.try_wait().ok().flatten().or_else(|| {
                std::thread::sleep(POLL);
                None
            })
        })
    }
}

impl Transport for Process {
    fn exchange(&mut self, message: String) -> Result<Vec<u8>, Failure> {
        // If the thread has gone, the wait below says so.
        let _ = self.messages.as_ref().map(|messages| messages.send(message));
        let what = match self.replies.recv_timeout(self.options.timeout) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(STOPPED)) | Err(RecvTimeoutError::Disconnected) => {
                let status = self.exit_status().map(|status| format!(" ({status})"));
                let advice = "; --show-private shows its standard error";
                let advice = if self.options.shows_errors { "" } else { advice };
                format!("{STOPPED}{}{advice}", status.unwrap_or_default())
            }
            Ok(Err(what)) => what.into(),
            Err(RecvTimeoutError::Timeout) => {
                kill_group(Pid::from_child(&self.child));
                format!("gave no reply in {:?} (--system-timeout)", self.options.timeout)
            }
        };
        Err(Failure(format!("the system {what}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        self.exit_status();
        // Its own children may still be running.
        kill_group(group);
        let _ = self.child.wait();
        locked(&self.running).retain(|other| *other != group);
    }
}
