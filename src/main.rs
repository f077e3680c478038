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
    std::env::args_os().fold(message, |message, argument| match database_url(argument.as_ref()) {
        Some(url) => message.replace(&*argument.to_string_lossy(), &url),
        None => message,
    })
}
