//! Holds a sandbox to its limits, even while the host is waiting on someone else.

use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use spillcheck_protocol::Failure;

use super::usage::{descendants, exceeds};
use crate::Settings;

const MAX_PROCESSES: usize = 128;
/// How long bubblewrap gets to report that its sandbox is empty.
const LAST_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Watchdog {
    child: Mutex<Child>,
    settings: Settings,
    writable: Vec<PathBuf>,
    deadline: Instant,
    /// The first limit that was passed.
    breach: OnceLock<String>,
}

impl Watchdog {
    pub fn new(child: Child, settings: &Settings, mut writable: Vec<PathBuf>) -> Self {
        // A folder within another is counted once.
        writable.sort();
        writable.dedup_by(|inner, outer| inner.starts_with(outer));
        Self {
            child: Mutex::new(child),
            settings: settings.clone(),
            writable,
            deadline: Instant::now() + settings.time(),
            breach: OnceLock::new(),
        }
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn status(&self) -> std::io::Result<Option<ExitStatus>> {
        self.child().try_wait()
    }

    pub fn within_limits(&self) -> Result<(), Failure> {
        self.breach.get().map_or(Ok(()), |cause| Err(Failure(format!("the program {cause}"))))
    }

    pub fn stop_for(&self, cause: String) {
        self.breach.get_or_init(|| cause);
        self.end();
    }

    /// Measures the sandbox, and ends it if it is past a limit.
    pub fn inspect(&self) {
        if let Some(cause) = self.overuse().or_else(|| self.overflow()) {
            self.stop_for(cause);
        }
    }

    fn overuse(&self) -> Option<String> {
        // Once it has been waited for, its id may be another process's.
        let mut child = self.child();
        let processes = matches!(child.try_wait(), Ok(None)).then(|| descendants(child.id()))?;
        let memory_mib = processes.iter().map(|process| process.memory_kib).sum::<u64>() >> 10;
        if Instant::now() > self.deadline {
            Some(format!("was still running after {} s (`max_seconds`)", self.settings.max_seconds))
        } else if processes.len() > MAX_PROCESSES {
            Some(format!("ran more than {MAX_PROCESSES} processes"))
        } else if memory_mib > self.settings.memory_mib.into() {
            Some("used more memory than `memory_mib` allows".into())
        } else {
            None
        }
    }

    fn overflow(&self) -> Option<String> {
        match exceeds(&self.writable, self.settings.output_bytes()) {
            Ok(false) => None,
            Ok(true) => Some("wrote more to its folders than `max_output_mib` allows".into()),
            Err(error) => Some(format!("made a folder that cannot be measured ({error})")),
        }
    }

    /// Kills the sandbox's process 1, which takes the rest with it, and waits for that. Killing
    /// bubblewrap instead would leave behind a sandbox that was still being set up.
    pub fn end(&self) {
        let (mut child, begun) = (self.child(), Instant::now());
        while matches!(child.try_wait(), Ok(None)) && begun.elapsed() < LAST_WAIT {
            let first = descendants(child.id()).into_iter().find(|one| one.parent == child.id());
            if let Some(pid) = first.and_then(|first| Pid::from_raw(first.pid.try_into().ok()?)) {
                // This fails only if it has already gone, as do the calls below.
                let _ = kill_process(pid, Signal::KILL);
            }
            thread::sleep(Duration::from_millis(2));
        }
        let _ = child.kill().and_then(|()| child.wait());
    }
}
