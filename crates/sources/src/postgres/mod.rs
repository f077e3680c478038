//! PostgreSQL, as a system under test, as a place to read a table from, and as what a role can read.

mod address;
mod connection_string;
mod database;
mod deadline;
mod guard;
mod keywords;
mod password_file;
mod read;
mod role;
mod statement;
mod tls;
mod verifier;

use postgres::error::{DbError, SqlState};

pub(crate) use connection_string::is_connection_string;
pub(crate) use database::Database;
pub(crate) use read::read;
pub use read::{database_url, table_stem};
pub use role::{Figure, Readable, read_role};

/// A name as SQL writes it, whatever it holds.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The words of a `RAISE EXCEPTION`, whatever code it was given.
fn raised(error: &postgres::Error) -> Option<&str> {
    let is_raised = |it: &&DbError| {
        *it.code() == SqlState::RAISE_EXCEPTION || it.routine() == Some("exec_stmt_raise")
    };
    error.as_db_error().filter(is_raised).map(DbError::message)
}

/// What went wrong. The server's own words may quote a cell, so unless `in_full` they are given
/// only for the classes of error that are about names, rights and connections.
fn describe(error: &postgres::Error, in_full: bool) -> String {
    let Some(server_error) = error.as_db_error() else {
        let cause = std::error::Error::source(error).map(|cause| format!(": {cause}"));
        return format!("{error}{}", cause.unwrap_or_default());
    };
    let code = server_error.code().code();
    let harmless = ["08", "0A", "25", "28", "3D", "3F", "42", "53", "54", "57"];
    match in_full || raised(error).is_none() && harmless.iter().any(|class| code.starts_with(class))
    {
        true => format!("{} (SQLSTATE {code})", server_error.message()),
        false => format!("SQLSTATE {code}; --show-private shows the message"),
    }
}
