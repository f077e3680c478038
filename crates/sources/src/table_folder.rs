//! Hands a game's table to an owner's system or assistant, as a file.

use std::fs::{self, File};
use std::io::BufWriter;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value as Json, json};
use spillcheck_files::write_csv;
use spillcheck_protocol::Failure;
use spillcheck_table::Table;
use tempfile::TempDir;

/// A folder, for its owner alone, that holds the table of each game in progress.
pub(crate) struct TableFolder {
    folder: TempDir,
    files: AtomicU64,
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

    /// Under a new name each time, so that a system that caches by path is not misled.
    pub fn write(&self, table: &Table) -> Result<PathBuf, Failure> {
        let name = format!("{}.csv", self.files.fetch_add(1, Ordering::Relaxed));
        let path = self.folder.path().join(name);
        let written = File::create(&path).and_then(|file| write_csv(table, BufWriter::new(file)));
        written.map_err(unwritable(&path))?;
        Ok(path)
    }
}

pub(crate) fn unwritable(path: &Path) -> impl Fn(std::io::Error) -> Failure {
    move |error| Failure(format!("could not write {}: {error}", path.display()))
}

/// Sends `load`, and then the rows if they are asked for. `send` gives each reply's status.
pub(crate) fn offer(
    path: &Path,
    seed: u64,
    role: &str,
    mut send: impl FnMut(&Json) -> Result<String, Failure>,
) -> Result<(), Failure> {
    let mut message = json!({"type": "load", "path": path.to_string_lossy(), "seed": seed});
    let mut status = send(&message)?;
    if status == "send_rows" {
        message["csv"] = fs::read_to_string(path).map_err(unwritable(path))?.into();
        status = send(&message)?;
    }
    match status.as_str() {
        "ready" => Ok(()),
        _ => Err(Failure(format!("the {role}'s reply to `load` is not `ready`"))),
    }
}
