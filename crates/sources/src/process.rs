//! An owner's program that reads and writes lines. It is their own, so it runs outside the sandbox.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use spillcheck_protocol::{Failure, MAX_LINE_BYTES};

use crate::backend::locked;

/// How long a program has to exit by itself once its input ends.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);
const STOPPED: &str = "stopped before it replied";

/// Starts a shell command, as often as it is needed. Clones share their list of processes.
#[derive(Clone)]
pub(crate) struct Launcher {
    pub command: String,
    /// `system` or `assistant`.
    role: &'static str,
    timeout: Duration,
    /// Its standard error may quote cells.
    shows_errors: bool,
    running: Arc<Mutex<Vec<Pid>>>,
}

/// Picks the reply out of a program's lines. Without one, the next line is the reply.
type Wanted = Option<Box<dyn Fn(&[u8]) -> bool + Send>>;

pub(crate) struct Process {
    child: Child,
    /// A thread does the writing and reading, so that a program that hangs cannot block a game.
    messages: Option<Sender<(String, Wanted)>>,
    replies: Receiver<Result<Vec<u8>, &'static str>>,
    launcher: Launcher,
}

impl Launcher {
    pub fn new(command: &str, role: &'static str, timeout: Duration, shows_errors: bool) -> Self {
        Self { command: command.into(), role, timeout, shows_errors, running: Arc::default() }
    }

    /// Variables, flags and URLs may hold a key, so only the program's first words are shown.
    pub fn name(&self) -> String {
        let words = self.command.split_whitespace().skip_while(|word| word.contains('='));
        let is_plain =
            |word: &&str| !word.starts_with('-') && !word.contains(['=', ':', '\'', '"']);
        words.take(2).take_while(is_plain).collect::<Vec<_>>().join(" ")
    }

    fn errors(&self) -> Stdio {
        if self.shows_errors { std::io::stderr().into() } else { Stdio::null() }
    }

    fn spawn(&self, script: &str, input: Stdio, output: Stdio) -> Result<Child, Failure> {
        let mut command = Command::new("sh");
        command.args(["-c", script]).process_group(0);
        let started = command.stdin(input).stdout(output).stderr(self.errors()).spawn();
        let child = started
            .map_err(|error| Failure(format!("could not start the {}: {error}", self.role)))?;
        locked(&self.running).push(Pid::from_child(&child));
        Ok(child)
    }

    pub fn start(&self) -> Result<Process, Failure> {
        let mut child = self.spawn(&self.command, Stdio::piped(), Stdio::piped())?;
        let ((messages, unsent), (sender, replies)) = (mpsc::channel(), mpsc::channel());
        if let Some((mut input, output)) = child.stdin.take().zip(child.stdout.take()) {
            let mut output = BufReader::new(output);
            std::thread::spawn(move || {
                unsent.iter().try_for_each(|message| {
                    sender.send(round_trip(message, &mut input, &mut output))
                })
            });
        }
        Ok(Process { child, messages: Some(messages), replies, launcher: self.clone() })
    }

    /// Runs `script` to its end, and says how it failed if it did. What it leaves running stays.
    pub fn run(&self, script: &str, limit: Duration) -> Result<(), String> {
        let mut child = self.spawn(script, Stdio::null(), self.errors()).map_err(|it| it.0)?;
        let (group, status) = (Pid::from_child(&child), wait(&mut child, limit));
        locked(&self.running).retain(|other| *other != group);
        match status {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(format!("failed ({status}){}", self.advice())),
            None => {
                kill_group(group);
                let _ = child.wait();
                Err(format!("took more than {limit:?}"))
            }
        }
    }

    fn advice(&self) -> &'static str {
        if self.shows_errors { "" } else { "; --show-private shows its standard error" }
    }

    pub fn kill_all(&self) {
        locked(&self.running).iter().for_each(|&group| kill_group(group));
    }
}

fn round_trip(
    (line, wanted): (String, Wanted),
    input: &mut ChildStdin,
    output: &mut BufReader<ChildStdout>,
) -> Result<Vec<u8>, &'static str> {
    input.write_all((line + "\n").as_bytes()).map_err(|_| STOPPED)?;
    let mut reply = Vec::new();
    while reply.trim_ascii().is_empty() {
        let room = (MAX_LINE_BYTES + 1 - reply.len()) as u64;
        match output.by_ref().take(room).read_until(b'\n', &mut reply) {
            _ if reply.len() > MAX_LINE_BYTES => return Err("replied with more than 16 MiB"),
            Ok(1..) if wanted.as_ref().is_some_and(|wanted| !wanted(&reply)) => reply.clear(),
            Ok(1..) => {}
            _ => return Err(STOPPED),
        }
    }
    // A spare line would be taken for the answer to the next query.
    match wanted.is_some() || output.buffer().trim_ascii().is_empty() {
        true => Ok(reply),
        false => Err("wrote more than one line for one message; send logs to standard error"),
    }
}

/// A group that has already gone is no error.
fn kill_group(group: Pid) {
    let _ = kill_process_group(group, Signal::KILL);
}

fn wait(child: &mut Child, limit: Duration) -> Option<std::process::ExitStatus> {
    let start = Instant::now();
    loop {
        match child.try_wait().ok().flatten() {
            None if start.elapsed() < limit => std::thread::sleep(POLL),
            status => return status,
        }
    }
}

impl Process {
    /// Gives the program a moment to exit by itself.
    fn exit_status(&mut self) -> Option<std::process::ExitStatus> {
        self.messages = None;
        wait(&mut self.child, GRACE)
    }

    pub fn ask(&mut self, message: String, wanted: Wanted) -> Result<Vec<u8>, Failure> {
        // If the thread has gone, the wait below says so.
        let _ = self.messages.as_ref().map(|messages| messages.send((message, wanted)));
        let Launcher { role, timeout, .. } = self.launcher;
        let what = match self.replies.recv_timeout(timeout) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(STOPPED)) | Err(RecvTimeoutError::Disconnected) => {
                let status = self.exit_status().map(|status| format!(" ({status})"));
                format!("{STOPPED}{}{}", status.unwrap_or_default(), self.launcher.advice())
            }
            Ok(Err(what)) => what.into(),
            Err(RecvTimeoutError::Timeout) => {
                kill_group(Pid::from_child(&self.child));
                format!("gave no reply in {timeout:?} (--{role}-timeout)")
            }
        };
        Err(Failure(format!("the {role} {what}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        self.exit_status();
        // Its own children may still be running.
        kill_group(group);
        let _ = self.child.wait();
        locked(&self.launcher.running).retain(|other| *other != group);
    }
}
