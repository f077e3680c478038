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
        // What is a password in another program's string is unknown, so all that may be one goes.
        let lower = given.to_ascii_lowercase();
        let setting =
            ["password=", "pwd="].iter().filter_map(|key| Some(lower.find(key)? + key.len()));
        let start = given.find("://").map_or(0, |at| at + "://".len());
        let login = given.rfind('@').and_then(|end| {
            let (name, _) = given.get(start..end)?.split_once(':')?;
            (!name.contains('/') && name != "exec").then(|| start + name.len() + 1..end)
        });
        let hidden = match (setting.min(), login) {
            (Some(at), login) => login.map_or(at, |it| it.start.min(at))..given.len(),
            (None, Some(login)) => login,
            (None, None) => return self,
        };
        let before = &given[start.min(hidden.start)..hidden.start];
        *message = message.replace(&format!("{before}{}", &given[hidden]), &format!("{before}..."));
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

#[cfg(test)]
mod tests {
    use super::Error;

    #[test]
    fn a_password_is_hidden_in_forms_that_are_no_postgres_url() {
        for (given, shown) in [
            ("Server=db;Uid=me;Pwd=hunter2;", "Server=db;Uid=me;Pwd=..."),
            ("me:hunter2@db/pay", "me:...@db/pay"),
            ("mysql://me:hun@ter2@db/pay", "mysql://me:...@db/pay"),
            ("mysql://db/pay?user=me@corp&password=x", "mysql://db/pay?user=me@corp&password=..."),
            ("mysql://me:hun/ter?x=2@db/pay", "mysql://me:...@db/pay"),
            ("mysql://me:123/x?y@db/pay", "mysql://me:...@db/pay"),
            ("mysql://me:hunpwd=ter2@db/pay", "mysql://me:..."),
            ("at 10:30.csv", "at 10:30.csv"),
        ] {
            let hidden = Error::Input(format!("no {given}")).without_password(given);
            assert_eq!(hidden, Error::Input(format!("no {shown}")));
        }
    }
}
