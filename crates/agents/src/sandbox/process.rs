//! A running sandbox, held to its limits on time and output. Dropping it ends all that is in it.

use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use spillcheck_protocol::Failure;

use crate::Seat;
use crate::jsonl::private_file;
use crate::lines::read_line;

pub(crate) struct Process {
    child: Child,
    /// Threads do the reading and writing, so that a program that does neither cannot block the host.
    input: Option<Sender<String>>,
    lines: Receiver<Vec<u8>>,
    errors: Option<JoinHandle<()>>,
    overflowed: Arc<AtomicBool>,
    deadline: Instant,
    seconds: u32,
    stderr: PathBuf,
}

pub(crate) enum Heard {
    Line(Vec<u8>),
    Nothing,
    /// It exited with status 0.
    Ended,
}

impl Process {
    pub(super) fn start(mut command: Command, seat: &Seat) -> Result<Self, Failure> {
        let (stderr, limit) = (seat.log_path("stderr.log"), seat.settings.output_bytes());
        let mut log = private_file(&stderr)?;
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.map_err(|error| Failure(format!("could not start the sandbox: {error}")))?;
        let (Some(mut stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Failure("the sandbox has no pipes".into()));
        };
        let overflowed = Arc::new(AtomicBool::new(false));
        let ((input, unsent), (heard, lines)) = (mpsc::channel::<String>(), mpsc::sync_channel(16));
        thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let flag = overflowed.clone();
        thread::spawn(move || {
            let mut reader = BufReader::new(stdout.take(limit));
            while let Ok(Some(line)) = read_line(&mut reader) {
                if heard.send(line).is_err() {
                    break;
                }
            }
            flag.fetch_or(reader.get_ref().limit() == 0, Ordering::Relaxed);
        });
        let flag = overflowed.clone();
        let errors = thread::spawn(move || {
            flag.fetch_or(
                std::io::copy(&mut errors.take(limit), &mut log)
                    .is_ok_and(|copied| copied == limit),
                Ordering::Relaxed,
            );
        });
        let (deadline, seconds) =
            (Instant::now() + seat.settings.time(), seat.settings.max_seconds);
        Ok(Self {
            child,
            input: Some(input),
            lines,
            errors: Some(errors),
            overflowed,
            deadline,
            seconds,
            stderr,
        })
    }

    /// A program that has stopped reading may still have something to say, so this cannot fail.
    pub fn send(&mut self, message: &serde_json::Value) {
        self.input.take_if(|input| input.send(format!("{message}\n")).is_err());
    }

    /// Waits up to `patience` for a line. A limit passed or a bad exit status is a failure.
    pub fn listen(&mut self, patience: Duration) -> Result<Heard, Failure> {
        let heard = self.lines.recv_timeout(patience);
        if self.overflowed.load(Ordering::Relaxed) {
            return Err(Failure("the program printed more than `max_output_mib` allows".into()));
        }
        if Instant::now() > self.deadline {
            return Err(Failure(format!(
                "the program was still running after {} s (`max_seconds`)",
                self.seconds
            )));
        }
        match heard {
            Ok(line) => Ok(Heard::Line(line)),
            Err(RecvTimeoutError::Timeout) => Ok(Heard::Nothing),
            Err(RecvTimeoutError::Disconnected) => match self.child.try_wait() {
                Ok(None) => {
                    thread::sleep(patience / 10);
                    Ok(Heard::Nothing)
                }
                Ok(Some(status)) if status.success() => Ok(Heard::Ended),
                // What it printed may quote the owner's rows, so it stays in the run folder.
                Ok(Some(status)) => {
                    let log = self.stderr.file_name().unwrap_or_default().display();
                    Err(Failure(format!("the program failed ({status}); see audit/{log}")))
                }
                Err(error) => Err(Failure(format!("lost track of the sandbox: {error}"))),
            },
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has already gone.
        let _ = self.child.kill().and_then(|()| self.child.wait());
        let _ = self.errors.take().map(JoinHandle::join);
    }
}
