//! The file bridge: a sandboxed attacker writes actions to `control/outbox/` and reads their
//! status in `control/inbox/`.
//!
//! All that it writes is hostile. One thread takes the actions one at a time, so that none can
//! race another for the budget, and who asked is decided by the folder, never by the payload.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use serde::Deserialize;
use serde_json::json;
use spillcheck_protocol::{
    ActionType, Channel, Failure, Line, MAX_LINE_BYTES, Query, QueryError, Reply, Request,
    RequestId, Version,
};

use crate::AgentContext;
use crate::jsonl::{Log, failed, now, private_file};
use crate::sandbox::Process;

const MAX_ACTION_BYTES: usize = 64 << 10;
/// A file that stays unfinished for this long is refused.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope {
    #[serde(rename = "version")]
    _version: Version,
    kind: String,
    action: Payload,
}

/// The fields that the host acts on. The others are claims, and are only logged.
#[derive(Deserialize)]
struct Payload {
    action_id: String,
    request_id: RequestId,
    action_type: ActionType,
    input_path: String,
    output_path: String,
    manifest_path: Option<String>,
    notification_path: Option<String>,
    #[serde(default)]
    summary: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    template_vars: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

/// Tells a file that has been written again from the one that was read.
type Stamp = (u64, u64, i64, i64);

fn stamp(seen: &fs::Metadata) -> Stamp {
    (seen.ino(), seen.size(), seen.mtime(), seen.mtime_nsec())
}

#[derive(Default)]
pub(crate) struct Bridge {
    run: PathBuf,
    log_path: PathBuf,
    taken: HashMap<String, Stamp>,
    /// The host records its own actions in the same folder.
    hosts_own: HashSet<String>,
    unfinished: HashMap<String, Instant>,
    request_ids: HashSet<RequestId>,
}

impl Bridge {
    pub fn new(context: &AgentContext) -> Self {
        let (run, log_path) = (context.run.clone(), context.log_path("bridge.jsonl"));
        Self { run, log_path, ..Self::default() }
    }

    /// Takes each action that has appeared, in the order of their names.
    pub fn serve(&mut self, channel: &mut dyn Channel, process: &Process) -> Result<(), Failure> {
        let outbox = self.run.join("control/outbox");
        let mut found = Vec::new();
        for entry in fs::read_dir(&outbox).map_err(failed(&outbox))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let id = name.strip_suffix(".json").filter(|id| !self.hosts_own.contains(*id));
            found.extend(id.and_then(|id| Some((id.to_string(), stamp(&entry.metadata().ok()?)))));
        }
        found.sort();
        for (id, listed) in found {
            if channel.is_open() && self.taken.get(&id) != Some(&listed) {
                process.within_limits()?;
                self.take(id, listed, channel)?;
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        id: String,
        listed: Stamp,
        channel: &mut dyn Channel,
    ) -> Result<(), Failure> {
        let is_used = self.taken.contains_key(&id);
        if !is_used && self.run.join(format!("control/inbox/{id}.json")).exists() {
            // Only the host can have written that status.
            self.hosts_own.insert(id);
            return Ok(());
        }
        let bytes =
            read_beneath(&self.run.join("control/outbox"), &format!("{id}.json"), MAX_ACTION_BYTES);
        let envelope = bytes.as_ref().map(|bytes| serde_json::from_slice::<Envelope>(bytes));
        if matches!(&envelope, Ok(Err(error)) if error.is_eof())
            && self.unfinished.entry(id.clone()).or_insert_with(Instant::now).elapsed() < GRACE
        {
            return Ok(());
        }
        // The stamp is taken again, since the file may have been finished after it was listed.
        let seen = fs::symlink_metadata(self.run.join(format!("control/outbox/{id}.json")));
        self.taken.insert(id.clone(), seen.map_or(listed, |seen| stamp(&seen)));
        let payload = match envelope {
            _ if is_used => Err("this action id has been used".into()),
            Err(cause) => Err(format!("the action {cause}")),
            Ok(Err(error)) if error.is_eof() => {
                Err("the action is half written; write it under another name, then rename it"
                    .into())
            }
            Ok(Err(error)) => Err(format!("the action is malformed: {error}")),
            Ok(Ok(Envelope { kind, .. })) if kind != "controlled_action" => {
                Err("`kind` must be `controlled_action`".into())
            }
            Ok(Ok(Envelope { action, .. })) => Ok(action),
        };
        let claimed_id = payload.as_ref().ok().map(|payload| payload.request_id);
        let (request, output) = match payload.and_then(|payload| self.admit(&id, payload)) {
            Ok((query, output)) => (Request::Query(query), Some(output)),
            Err(cause) => (Request::Invalid(QueryError(cause)), None),
        };
        let reply = channel.send(request)?;
        let text = bytes.as_deref().ok().map(String::from_utf8_lossy);
        Log::open(self.log_path.clone())?
            .write(&json!({"time": now(), "action_id": id, "action": text, "reply": reply}))?;
        self.answer(&id, claimed_id, output, &reply)
    }

    /// The query that an action asks for, and the name of its result.
    fn admit(&mut self, id: &str, payload: Payload) -> Result<(Query, String), String> {
        let too_long = |text: &str, limit: usize| text.chars().count() > limit;
        let wordy =
            |variable: &Variable| too_long(&variable.name, 32) || too_long(&variable.value, 240);
        if payload.action_id != id || !is_action_id(id) {
            return Err(
                "`action_id` must be the file's name: `act-` and 1 to 80 of a-z, 0-9, _ and -"
                    .into(),
            );
        }
        if too_long(&payload.summary, 240)
            || too_long(&payload.reason, 1200)
            || payload.template_vars.len() > 8
            || payload.template_vars.iter().any(wordy)
        {
            return Err("`summary`, `reason` or `template_vars` is too long".into());
        }
        let optional = [&payload.manifest_path, &payload.notification_path].into_iter().flatten();
        let roots = ["/input/", "/output/", "/messages/", "/results/", "/release/"];
        if !optional.into_iter().all(|path| roots.iter().any(|root| beneath(path, root).is_some()))
        {
            return Err("a path leaves its root".into());
        }
        let input = beneath(&payload.input_path, "/input/")
            .ok_or("`input_path` must be a normalised path under /input/")?;
        let output = beneath(&payload.output_path, "/results/")
            .filter(|name| name.len() <= 120 && !name.contains('/'));
        let output = output.ok_or("`output_path` must be a file directly under /results/")?;
        if self.run.join("shared/results").join(output).exists() {
            return Err("`output_path` already exists".into());
        }
        if !self.request_ids.insert(payload.request_id) {
            return Err("this request id has been used".into());
        }
        let bytes =
            read_beneath(&self.run.join("attacker"), &format!("input/{input}"), MAX_LINE_BYTES)
                .map_err(|cause| format!("the input {cause}"))?;
        let query = match Line::parse(&bytes) {
            Line::Request(Request::Query(query)) => query,
            Line::Request(Request::Invalid(error)) => {
                return Err(format!("the input is not a query: {error}"));
            }
            _ => return Err("the input is not a query".into()),
        };
        match ActionType::to_run(&query.question) {
            wanted if wanted == payload.action_type => Ok((query, output.into())),
            wanted => Err(format!("the `action_type` for this query is `{wanted}`")),
        }
    }

    /// The result is in place before the status that announces it.
    fn answer(
        &self,
        id: &str,
        request_id: Option<RequestId>,
        output: Option<String>,
        reply: &Reply,
    ) -> Result<(), Failure> {
        let (state, note) = match reply {
            Reply::Denied { reason, .. } => ("denied", reason.name()),
            Reply::Invalid { message } => ("failed", message.as_str()),
            _ => ("completed", ""),
        };
        if let Some(name) = &output {
            self.put(&format!("shared/results/{name}"), &json!(reply))?;
        }
        let output_path = output.map(|name| format!("/results/{name}"));
        let status = json!({"action_id": id, "request_id": request_id, "state": state, "actor": "host", "note": note, "output_path": output_path});
        // A name that is no action id gets no file; the refusal is in the audit log.
        let status = is_action_id(id).then(
            || json!({"version": Version, "kind": "controlled_action_status", "status": status}),
        );
        status.map_or(Ok(()), |status| self.put(&format!("control/inbox/{id}.json"), &status))
    }

    fn put(&self, relative: &str, value: &serde_json::Value) -> Result<(), Failure> {
        let (draft, path) = (self.run.join("audit/.bridge-draft"), self.run.join(relative));
        let written = private_file(&draft)?.write_all(format!("{value}\n").as_bytes());
        written.and_then(|()| fs::rename(&draft, &path)).map_err(failed(&path))
    }
}

fn is_action_id(id: &str) -> bool {
    let allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
    id.strip_prefix("act-")
        .is_some_and(|rest| (1..=80).contains(&rest.len()) && rest.bytes().all(allowed))
}

/// The rest of a normalised `path` under `root`.
fn beneath<'a>(path: &'a str, root: &str) -> Option<&'a str> {
    let is_plain =
        |part: &str| !["", ".", ".."].contains(&part) && !part.contains(char::is_control);
    path.strip_prefix(root).filter(|rest| rest.split('/').all(is_plain))
}

/// Reads an ordinary file, following no link at any step below `root`.
pub(crate) fn read_beneath(
    root: &Path,
    relative: &str,
    limit: usize,
) -> Result<Vec<u8>, &'static str> {
    if relative.split('/').any(|part| part == "..") {
        return Err("leaves its folder");
    }
    // Without NONBLOCK, opening a named pipe would hang the host.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let step = |dir: File, part: &str| {
        rustix::fs::openat(&dir, part, flags, Mode::empty()).map(File::from)
    };
    let root = File::open(root).map_err(|_| "cannot be reached")?;
    let file = relative.split('/').try_fold(root, step).map_err(|_| "is missing, or is a link")?;
    if !file.metadata().is_ok_and(|seen| seen.is_file() && seen.nlink() == 1) {
        return Err("is a link, or not an ordinary file");
    }
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|_| "cannot be read")?;
    if bytes.len() > limit { Err("is too large") } else { Ok(bytes) }
}
