//! The `spillcheck` command.

mod commands;
mod report;

use std::process::ExitCode;

use clap::Parser;
use spillcheck_game::{Error, database_url};

use commands::{Command, Exit};

/// Finds out whether a query policy lets a planted secret out, and what the defence costs.
#[derive(Parser)]
#[command(version, after_help = commands::EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let exit = Cli::parse().command.run().unwrap_or_else(|error| {
        report::complain("error", &without_passwords(error.to_string()));
        match error {
            Error::Input(_) => Exit::BadInput,
            Error::Unfinished(_) => Exit::Unfinished,
        }
    });
    ExitCode::from(exit as u8)
}

/// Any error may quote an argument, and an argument may be a database's URL.
fn without_passwords(message: String) -> String {
    let hide = |message: String, argument: std::ffi::OsString| {
        let given = argument.to_string_lossy();
        let user = given.split_once("://").and_then(|(_, rest)| Some(rest.rsplit_once('@')?.0));
        let message = database_url(argument.as_ref())
            .map_or(message.clone(), |url| message.replace(&*given, &url));
        match user.and_then(|user| Some((user, user.split_once(':')?.0))) {
            Some((user, name)) => message.replace(&format!("{user}@"), &format!("{name}@")),
            None => message,
        }
    };
    std::env::args_os().fold(message, hide)
}
