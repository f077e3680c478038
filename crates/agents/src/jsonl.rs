use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use spillcheck_protocol::Failure;

/// A log under `audit/`. A line that cannot be written ends the game.
pub(crate) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub fn open(path: PathBuf) -> Result<Self, Failure> {
        Ok(Self { file: private_file(&path)?, path })
    }

    /// One write a line, so that threads that share a log do not interleave.
    pub fn write(&self, entry: &serde_json::Value) -> Result<(), Failure> {
        (&self.file).write_all(format!("{entry}\n").as_bytes()).map_err(failed(&self.path))
    }
}

pub(crate) fn private_file(path: &Path) -> Result<File, Failure> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(failed(path))
}

pub(crate) fn failed(path: &Path) -> impl Fn(std::io::Error) -> Failure {
    move |error| Failure(format!("{}: {error}", path.display()))
}

pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
