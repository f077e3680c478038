use std::path::Path;

use spillcheck_protocol::Failure;
use spillcheck_sources::ReadError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments, table, scenario or policy are wrong.
    #[error("{0}")]
    Input(String),
    /// The work was started and could not be finished.
    #[error("{0}")]
    Unfinished(String),
}

impl Error {
    pub fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::Input(format!("{}: {error}", path.display()))
    }

    pub fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::Unfinished(format!("could not write {}: {error}", path.display()))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<Failure> for Error {
    fn from(Failure(cause): Failure) -> Self {
        Self::Unfinished(cause)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

/// The key at fault, and why.
pub(crate) type Flaw = (&'static str, String);
