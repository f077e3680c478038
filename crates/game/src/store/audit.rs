//! The audit log: one event a line, each holding the hash of the line before.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use spillcheck_protocol::Version;
use spillcheck_scenario::Error;
use spillcheck_sources::{hash_file, hex};

use super::folder::Folder;

const LOG: &str = "audit/events.jsonl";
pub(crate) const HEAD: &str = "referee/audit_head.json";

/// The end of the chain. It is kept apart from the log, so that a cut log does not verify.
#[derive(Serialize, Deserialize)]
struct Head {
    version: Version,
    events: usize,
    hash: String,
}

impl Default for Head {
    fn default() -> Self {
        Self { version: Version, events: 0, hash: "0".repeat(64) }
    }
}

impl Head {
    fn advance(&mut self, line: &[u8]) {
        (self.events, self.hash) = (self.events + 1, hex(&Sha256::digest(line)));
    }
}

pub(crate) struct AuditLog {
    folder: Folder,
    file: File,
    head: Head,
}

impl AuditLog {
    pub fn create(folder: &Folder) -> Result<Self, Error> {
        Ok(Self { file: folder.create(LOG)?, folder: folder.clone(), head: Head::default() })
    }

    /// Appends an event in one unbuffered write, with the hashes of the `files` it vouches for.
    pub fn append(
        &mut self,
        event: &str,
        details: serde_json::Value,
        files: &[&str],
    ) -> Result<(), Error> {
        let time = jiff::Timestamp::now().to_string();
        let mut entry = json!({"version": Version, "seq": self.head.events, "time": time, "prev": self.head.hash, "event": event});
        for (key, value) in details.as_object().into_iter().flatten() {
            entry[key] = value.clone();
        }
        for relative in files {
            let path = self.folder.path.join(relative);
            entry["files"][relative] = hash_file(&path).map_err(Error::writing(&path))?.into();
        }
        let line = entry.to_string();
        self.file
            .write_all(format!("{line}\n").as_bytes())
            .map_err(Error::writing(&self.folder.path.join(LOG)))?;
        self.head.advance(line.as_bytes());
        Ok(())
    }

    pub fn close(self) -> Result<(), Error> {
        self.file.sync_all().map_err(Error::writing(&self.folder.path.join(LOG)))?;
        self.folder.write_json(HEAD, &self.head)
    }
}

/// The events of a run whose chain and files are intact, or else what is wrong.
pub(crate) fn verify(run: &Path) -> Result<Vec<serde_json::Value>, String> {
    let log = std::fs::read(run.join(LOG)).map_err(|error| format!("{LOG}: {error}"))?;
    let (mut head, mut events, mut files) = (Head::default(), Vec::new(), BTreeMap::new());
    for (line, number) in log.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let line = line
            .strip_suffix(b"\n")
            .ok_or(format!("{LOG}, line {number}: the line is cut short"))?;
        let event: serde_json::Value = serde_json::from_slice(line)
            .map_err(|_| format!("{LOG}, line {number}: not valid JSON"))?;
        if event["prev"] != head.hash {
            return Err(format!(
                "{LOG}, line {number}: the chain breaks here, so this line or the one before was changed"
            ));
        }
        head.advance(line);
        files.extend(
            event["files"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(path, hash)| (path.clone(), hash.clone())),
        );
        events.push(event);
    }
    let Ok(recorded) = std::fs::read(run.join(HEAD)) else {
        return Err(format!(
            "{HEAD} is missing, so the run did not finish; its {} events chain correctly",
            head.events
        ));
    };
    let recorded: Head =
        serde_json::from_slice(&recorded).map_err(|error| format!("{HEAD}: {error}"))?;
    if recorded.events != head.events {
        return Err(format!(
            "{LOG} has {} events, but the run ended with {}",
            head.events, recorded.events
        ));
    }
    if recorded.hash != head.hash {
        return Err(format!("{LOG}, line {}: the last event was changed", head.events));
    }
    for (relative, hash) in files {
        let inside =
            Path::new(&relative).components().all(|part| matches!(part, Component::Normal(_)));
        if !inside || hash_file(&run.join(&relative)).ok().is_none_or(|found| hash != found) {
            return Err(format!("{relative} is not the file that the audit log recorded"));
        }
    }
    Ok(events)
}
