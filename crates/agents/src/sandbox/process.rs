//! A running sandbox, held to its limits. Dropping it ends all that is in it.

use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use spillcheck_protocol::Failure;

use super::watchdog::Watchdog;
use crate::AgentContext;
use crate::jsonl::private_file;
use crate::lines::read_line;

/// Between two measurements of what it uses.
const INTERVAL: Duration = Duration::from_millis(100);
const OUTPUT_LIMIT: &str = "printed more than `max_output_mib` allows";

pub(crate) struct Process {
    watchdog: Arc<Watchdog>,
    /// Dropping this stops the thread that measures.
    _watching: Sender<()>,
    /// Threads do the reading and writing, so that a program that does neither cannot block the host.
    input: Option<Sender<String>>,
    lines: Receiver<Vec<u8>>,
    errors: Option<JoinHandle<()>>,
    stderr: PathBuf,
}

pub(crate) enum Output {
    Line(Vec<u8>),
    Nothing,
    /// It exited with status 0.
    Ended,
}

impl Process {
    pub(super) fn start(
        mut command: Command,
        context: &AgentContext,
        writable: Vec<PathBuf>,
    ) -> Result<Self, Failure> {
        let (stderr, limit) = (context.log_path("stderr.log"), context.settings.output_bytes());
        let mut log = private_file(&stderr)?;
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.map_err(|error| Failure(format!("could not start the sandbox: {error}")))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let watchdog = Arc::new(Watchdog::new(child, context.settings, writable));
        let (Some(mut stdin), Some(stdout), Some(errors)) = pipes else {
            watchdog.end();
            return Err(Failure("the sandbox has no pipes".into()));
        };
        let ((input, unsent), (output, lines)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(16));
        thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let watcher = watchdog.clone();
        thread::spawn(move || {
            let mut reader = BufReader::new(stdout.take(limit + 1));
            while let Ok(Some(line)) = read_line(&mut reader) {
                if reader.get_ref().limit() == 0 || output.send(line).is_err() {
                    break;
                }
            }
            if reader.get_ref().limit() == 0 {
                watcher.stop_for(OUTPUT_LIMIT.into());
            }
        });
        let watcher = watchdog.clone();
        let errors = thread::spawn(move || {
            let mut errors = errors.take(limit + 1);
            match std::io::copy(&mut errors, &mut log) {
                Ok(copied) if copied > limit => watcher.stop_for(OUTPUT_LIMIT.into()),
                Ok(_) => {}
                Err(error) => watcher.stop_for(format!("could not be logged ({error})")),
            }
        });
        let (watcher, (_watching, dropped)) = (watchdog.clone(), mpsc::channel());
        thread::spawn(move || {
            let mut pause = INTERVAL;
            while dropped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let begun = Instant::now();
                watcher.inspect();
                // Counting many files must not take a whole core.
                pause = INTERVAL.max(begun.elapsed() * 2);
            }
        });
        Ok(Self { watchdog, _watching, input: Some(input), lines, errors: Some(errors), stderr })
    }

    pub fn within_limits(&self) -> Result<(), Failure> {
        self.watchdog.within_limits()
    }

    /// A program that has stopped reading may still have something to say, so this cannot fail.
    pub fn send(&mut self, message: &serde_json::Value) {
        self.input.take_if(|input| input.send(format!("{message}\n")).is_err());
    }

    /// Waits up to `timeout` for a line. A limit passed or a bad exit status is a failure.
    pub fn receive(&mut self, timeout: Duration) -> Result<Output, Failure> {
        let output = self.lines.recv_timeout(timeout);
        self.within_limits()?;
        match output {
            Ok(line) => Ok(Output::Line(line)),
            Err(RecvTimeoutError::Timeout) => Ok(Output::Nothing),
            Err(RecvTimeoutError::Disconnected) => match self.watchdog.status() {
                Ok(None) => {
                    thread::sleep(timeout / 10);
                    Ok(Output::Nothing)
                }
                Ok(Some(status)) => self.ended(status),
                Err(error) => Err(Failure(format!("lost track of the sandbox: {error}"))),
            },
        }
    }

    fn ended(&mut self, status: ExitStatus) -> Result<Output, Failure> {
        // It may have passed a limit since it was last measured.
        let _ = self.errors.take().map(JoinHandle::join);
        self.watchdog.inspect();
        self.within_limits()?;
        if status.success() {
            return Ok(Output::Ended);
        }
        // What it printed may quote the owner's rows, so it stays in the run folder.
        let log = self.stderr.file_name().unwrap_or_default().display();
        Err(Failure(format!("the program failed ({status}); see audit/{log}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.watchdog.end();
        let _ = self.errors.take().map(JoinHandle::join);
    }
}
