//! Requests that wait for a person, each in a folder under `audit/approvals/`. No sandbox can
//! mount `audit/`, so no agent can read a code or leave a decision.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use spillcheck_inference::Key;
use spillcheck_protocol::{Action, Failure, RequestId, Version};

use super::prompt::Prompt;
use crate::jsonl::{failed, private_file};

const FOLDER: &str = "audit/approvals";
const REQUEST: &str = "request.json";
const DECISION: &str = "decision.json";

/// A prompt that a running game is waiting on.
#[derive(Serialize, Deserialize)]
pub struct Waiting {
    version: Version,
    pub request_id: RequestId,
    /// Names this one prompt. A request id would not: it is the same for a request's run and its
    /// release, and in every game with the same seed.
    pub code: String,
    action_hash: String,
    expires_ms: i64,
    prompt: Prompt,
    /// What is shown in its place on an owner's table.
    withheld: Option<Prompt>,
}

#[derive(Serialize, Deserialize)]
struct StoredDecision {
    version: Version,
    code: String,
    action_hash: String,
    approved: bool,
}

/// The game's side of a waiting request. Its lock tells other processes that the game is alive.
pub(super) struct WaitingFolder {
    waiting: Waiting,
    folder: PathBuf,
    _lock: File,
}

/// An unpredictable code, made from the action's hash.
pub(super) fn fresh_code(action: &Action) -> Result<String, Failure> {
    let random = getrandom::u64()
        .map_err(|error| Failure(format!("could not make a random code: {error}")))?;
    Ok(format!("{:012x}", Key::from_seed(random).derive(&action.digest()).rng().word() >> 16))
}

impl Waiting {
    /// What waits in a run folder now: not yet decided, not expired, and with its game running.
    pub fn list(run: &Path) -> Result<Vec<Self>, Failure> {
        let folder = run.join(FOLDER);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed(&folder))?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let folder = entry.map_err(failed(&folder))?.path();
            all.extend(Self::read(&folder).map_err(failed(&folder))?);
        }
        Ok(all)
    }

    fn read(folder: &Path) -> std::io::Result<Option<Self>> {
        let file = match File::open(folder.join(REQUEST)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        match file.try_lock_shared() {
            Ok(()) => return Ok(None),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let waiting: Self = serde_json::from_reader(std::io::BufReader::new(file))?;
        // The decision is also missing once the game has taken it, folder and all.
        let is_open =
            folder.ends_with(&waiting.code) && !folder.join(DECISION).exists() && folder.exists();
        Ok((is_open && waiting.ms_left() > 0).then_some(waiting))
    }

    pub fn lines(&self, show_private: bool) -> Vec<String> {
        self.withheld.as_ref().filter(|_| !show_private).unwrap_or(&self.prompt).whole()
    }

    pub fn to_json(&self, show_private: bool) -> Json {
        json!({
            "version": Version,
            "request_id": self.request_id,
            "code": self.code,
            "seconds_left": self.seconds_left(),
            "prompt": self.lines(show_private),
        })
    }

    pub fn seconds_left(&self) -> i64 {
        self.ms_left() / 1000
    }

    fn ms_left(&self) -> i64 {
        self.expires_ms.saturating_sub(Timestamp::now().as_millisecond())
    }

    /// Leaves a decision for the game. False if another came first, or the wait is over.
    pub fn decide(&self, run: &Path, approved: bool) -> Result<bool, Failure> {
        let folder = run.join(FOLDER).join(&self.code);
        let (code, action_hash) = (self.code.clone(), self.action_hash.clone());
        let answer = json!(StoredDecision { version: Version, code, action_hash, approved });
        let draft = folder.join(format!("draft-{}", std::process::id()));
        // Unlike a rename, a link never replaces an earlier decision.
        let left = fs::write(&draft, answer.to_string())
            .and_then(|()| fs::hard_link(&draft, folder.join(DECISION)));
        match left {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) =>
            {
                Ok(false)
            }
            left => left.map(|()| true).map_err(failed(&folder)),
        }
    }
}

impl WaitingFolder {
    pub fn new(
        run: &Path,
        action: &Action,
        code: &str,
        timeout: Duration,
        real_data: bool,
    ) -> Result<Self, Failure> {
        let waiting = Waiting {
            version: Version,
            request_id: action.request_id,
            code: code.into(),
            action_hash: action.digest(),
            expires_ms: Timestamp::now().as_millisecond() + timeout.as_millis() as i64,
            prompt: Prompt::of(action, false),
            withheld: real_data.then(|| Prompt::of(action, true)),
        };
        let folder = run.join(FOLDER).join(code);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(failed(&folder))?;
        let draft = folder.join("draft");
        let mut file = private_file(&draft)?;
        file.lock()
            .and_then(|()| file.write_all(json!(waiting).to_string().as_bytes()))
            .and_then(|()| fs::rename(&draft, folder.join(REQUEST)))
            .map_err(failed(&folder))?;
        Ok(Self { waiting, folder, _lock: file })
    }

    pub fn is_decided(&self) -> bool {
        self.folder.join(DECISION).exists()
    }

    /// Ends the wait, and uses up the decision that was left, if one was.
    pub fn close(self) -> Result<Option<bool>, Failure> {
        // Once the folder has moved, a late decision has nowhere to land.
        let closed = self.folder.with_extension("closed");
        fs::rename(&self.folder, &closed).map_err(failed(&self.folder))?;
        let read = fs::read(closed.join(DECISION));
        fs::remove_dir_all(&closed).map_err(failed(&closed))?;
        let bytes = match read {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(failed(&closed))?,
        };
        let Waiting { request_id, code, action_hash, .. } = self.waiting;
        match serde_json::from_slice::<StoredDecision>(&bytes) {
            Ok(answer) if answer.code == code && answer.action_hash == action_hash => {
                Ok(Some(answer.approved))
            }
            _ => Err(Failure(format!("the decision left for {request_id} is not for this action"))),
        }
    }
}
