//! Why there is no result.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::ops::RangeBounds;

use spillcheck_game as game;

use crate::report::text::printable;

/// Why there is no result. An error is never a defence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options, table, scenario or policy are wrong.
    #[error("{}", printable(.0))]
    Input(String),
    /// The work was started and could not be finished.
    #[error("{}", printable(.0))]
    Unfinished(String),
    /// The work was [cancelled](crate::Cancel).
    #[error("cancelled")]
    Cancelled,
}

/// Why your attacker or system could not finish a game. It goes into shareable reports, so it
/// must not quote a cell.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Error {
    /// Hides the password in `argument`, if that is a URL or connection string which this error quotes.
    pub fn without_password(mut self, argument: impl AsRef<OsStr>) -> Self {
        let (Self::Input(message) | Self::Unfinished(message)) = &mut self else { return self };
        let argument = argument.as_ref().to_string_lossy();
        let flag = argument.split_once('=').filter(|_| argument.starts_with("--"));
        let given = flag.map_or(&*argument, |(_, value)| value);
        if let Some(url) = game::database_url(given.as_ref()) {
            *message = message.replace(given, &url);
        }
        if let Some(at) = given.to_ascii_lowercase().find("password=") {
            *message = message.replace(&given[at..], "password=...");
        }
        let user = given.split_once("://").and_then(|(_, rest)| Some(rest.rsplit_once('@')?.0));
        if let Some((user, name)) = user.and_then(|user| Some((user, user.split_once(':')?.0))) {
            *message = message.replace(&format!("{user}@"), &format!("{name}@"));
        }
        self
    }
}

#[doc(hidden)]
impl From<game::Error> for Error {
    fn from(error: game::Error) -> Self {
        match error {
            game::Error::Input(cause) => Self::Input(cause),
            game::Error::Unfinished(cause) => Self::Unfinished(cause),
        }
    }
}

pub(crate) fn within<T: PartialOrd + Debug>(
    field: &str,
    value: T,
    range: impl RangeBounds<T> + Debug,
) -> Result<T, Error> {
    let cause = format!("`{field}` is {value:?}, and must be in {range:?}");
    if range.contains(&value) { Ok(value) } else { Err(Error::Input(cause)) }
}
