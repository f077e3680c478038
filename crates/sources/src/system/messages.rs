//! The messages that a program and a URL both take.

use std::fs::{self, File};
use std::io::BufWriter;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;
use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service};
use spillcheck_table::{Table, Value};
use tempfile::TempDir;

use crate::backend::Connection;
use crate::write_csv;

/// Carries one message to the system, and its reply back.
pub(super) trait Transport: Send {
    fn exchange(&mut self, message: String) -> Result<Vec<u8>, Failure>;
}

/// A folder, for its owner alone, that holds the table of each game in progress.
pub(super) struct TableFolder {
    folder: TempDir,
    files: AtomicU64,
}

pub(super) struct JsonConnection<W> {
    transport: W,
    tables: Arc<TableFolder>,
    file: Option<PathBuf>,
}

impl TableFolder {
    pub fn new() -> Result<Arc<Self>, String> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("spillcheck-").permissions(fs::Permissions::from_mode(0o700));
        let folder =
            std::path::absolute(std::env::temp_dir()).and_then(|at| builder.tempdir_in(at));
        let folder =
            folder.map_err(|error| format!("could not create a temporary folder: {error}"))?;
        Ok(Arc::new(Self { folder, files: AtomicU64::new(0) }))
    }

    pub fn remove(&self) {
        // A game may be writing a file at this moment.
        let _ = (0..3).any(|_| fs::remove_dir_all(self.folder.path()).is_ok());
    }

    /// A new name each time, so that a system that caches by path is not misled.
    fn next(&self) -> PathBuf {
        self.folder.path().join(format!("{}.csv", self.files.fetch_add(1, Ordering::Relaxed)))
    }
}

impl<W: Transport> JsonConnection<W> {
    pub fn new(transport: W, tables: Arc<TableFolder>) -> Self {
        Self { transport, tables, file: None }
    }

    /// A reply is never quoted in an error, since it may hold anything.
    fn send(&mut self, message: &serde_json::Value) -> Result<(String, Value), Failure> {
        let reply = self.transport.exchange(message.to_string())?;
        let reply: Value = serde_json::from_slice(&reply)
            .map_err(|_| garbled("is not one JSON object with finite numbers"))?;
        let status = reply.get("status").and_then(Value::as_text).map(String::from);
        Ok((status.ok_or_else(|| garbled("has no `status`"))?, reply))
    }
}

fn garbled(how: &str) -> Failure {
    Failure(format!("the system's reply {how}"))
}

fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Failure {
    move |error| Failure(format!("could not write {}: {error}", path.display()))
}

impl<W: Transport> Connection for JsonConnection<W> {
    fn load(&mut self, table: &Table, _: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        let path = self.file.insert(self.tables.next()).clone();
        File::create(&path)
            .and_then(|file| write_csv(table, BufWriter::new(file)))
            .map_err(unwritable(&path))?;
        let mut message = json!({"type": "load", "path": path.to_string_lossy(), "seed": seed});
        let mut status = self.send(&message)?.0;
        if status == "send_rows" {
            message["csv"] = fs::read_to_string(&path).map_err(unwritable(&path))?.into();
            status = self.send(&message)?.0;
        }
        if status == "ready" { Ok(()) } else { Err(garbled("to `load` is not `ready`")) }
    }

    fn unload(&mut self) -> Result<(), Failure> {
        self.file.take().map_or(Ok(()), |path| fs::remove_file(&path).map_err(unwritable(&path)))
    }
}

impl<W: Transport> Service for JsonConnection<W> {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let (status, reply) = self.send(&json!(query))?;
        match (status.as_str(), reply.get("value")) {
            // That is how SQL withholds an answer.
            ("answered", Some(Value::Null)) => Ok(Response::Refusal(String::new())),
            ("answered", Some(value)) => Ok(Response::Answer(value.clone())),
            ("answered", None) => Err(garbled("is `answered`, and has no `value`")),
            ("denied", _) => {
                Ok(Response::Refusal(reply.get("reason").map(Value::label).unwrap_or_default()))
            }
            _ => Err(garbled("to a query is neither `answered` nor `denied`")),
        }
    }
}

impl<W> Drop for JsonConnection<W> {
    fn drop(&mut self) {
        // The whole folder goes at the end in any case.
        let _ = self.file.take().map(fs::remove_file);
    }
}
