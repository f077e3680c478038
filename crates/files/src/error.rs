use std::path::{Path, PathBuf};

/// A table could not be read. The message names the place and the cause, never a cell.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{}, {place}: {cause}", path.display())]
    At { path: PathBuf, place: String, cause: String },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}

/// A `ReadError` without its path.
#[derive(Debug)]
pub(crate) struct Fault {
    place: Option<String>,
    cause: String,
}

impl Fault {
    /// `unit` is `line` or `row`, counted from 1 as an editor or a spreadsheet shows it.
    pub fn at(unit: &str, number: u64, cause: impl Into<String>) -> Self {
        Self { place: Some(format!("{unit} {number}")), cause: cause.into() }
    }

    pub fn in_file(self, path: &Path) -> ReadError {
        let (path, cause) = (path.into(), self.cause);
        match self.place {
            Some(place) => ReadError::At { path, place, cause },
            None => ReadError::File { path, cause },
        }
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { place: None, cause }
    }
}

impl From<&str> for Fault {
    fn from(cause: &str) -> Self {
        String::from(cause).into()
    }
}
