//! The `spillcheck` command.

mod commands;
mod report;

use std::process::ExitCode;

use clap::Parser;
use spillcheck_game::Error;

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
        report::complain("error", &error.to_string());
        match error {
            Error::Input(_) => Exit::BadInput,
            Error::Unfinished(_) => Exit::Unfinished,
        }
    });
    ExitCode::from(exit as u8)
}
