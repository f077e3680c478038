use std::path::PathBuf;

/// A table could not be read. The message names the place and the cause, never a cell.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{}, line {line}: {cause}", path.display())]
    Line { path: PathBuf, line: u64, cause: String },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}
