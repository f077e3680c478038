//! One file a command. Each reads its flags, calls the library, prints, and gives an exit code.

mod approvals;
mod assistant_flags;
mod audit_flags;
mod bar;
mod check;
mod completions;
mod diff;
mod exit;
mod exposure;
mod flags;
mod game_flags;
mod harden;
mod init;
mod list;
mod play;
mod replay;
mod report;
mod run;
mod schema;
mod search;
mod show;
mod system_flags;
mod table_flags;
mod tables;
mod terminal;
mod test;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use spillcheck::Error;

use exit::{EXIT_CODES, Exit};

/// Finds out whether a query policy lets a planted secret out, and what the defence costs.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

pub fn main() -> ExitCode {
    // Any error may quote an argument, and an argument may be a database's URL.
    let redacted = |error| std::env::args_os().fold(error, Error::without_password);
    let matches = Cli::command().try_get_matches().inspect(limit_threads);
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|usage| {
        let first = usage.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1);
        let error = Error::Input(first);
        if redacted(error.clone()) == error { usage.exit() } else { error }
    });
    let exit = cli.and_then(|cli| cli.command.run()).unwrap_or_else(|error| {
        let error = redacted(error);
        terminal::complain("error", &error);
        if matches!(error, Error::Input(_)) { Exit::BadInput } else { Exit::Unfinished }
    });
    ExitCode::from(exit as u8)
}

/// `--jobs` holds for reading the table too.
fn limit_threads(matches: &ArgMatches) {
    let jobs = matches.subcommand().and_then(|(_, own)| own.try_get_one::<u16>("jobs").ok()?);
    // It fails only where a pool exists already, and none does.
    let _ =
        jobs.map(|&jobs| rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global());
}

#[derive(Subcommand)]
enum Command {
    /// Play many games on a table or scenarios, and give a verdict on each policy
    Check(Box<check::Args>),
    /// Play one game and write its run folder
    Run(run::Args),
    /// Play one game with the attacker on standard input and output
    Play(play::Args),
    /// Write a scenario and a policy for your table, to edit
    Init(init::Args),
    /// Check each scenario's `expect` block
    Test(test::Args),
    /// Verify a run's audit log and play its requests again
    Replay(replay::Args),
    /// Report on the folder of a run, a check or harden: results, timing, traffic and overlap
    Report(report::Args),
    /// Print the conversations of a run, or of a check's leaks
    Show(show::Args),
    /// Compare two results, and exit 1 if the second is worse
    Diff(diff::Args),
    /// Find what published tables of counts give away, and hide more cells
    Tables(tables::Args),
    /// Find what a log of released answers, or all that a database role can read, gives away
    Exposure(exposure::Args),
    /// See and decide the requests that wait in a game under --live
    Approvals(approvals::Args),
    /// Work out an attack on a policy, by trial
    Search(search::Args),
    /// Find the most useful policy in which no leak is found
    Harden(harden::Args),
    /// List the built-in scenarios, presets and attackers
    List(list::Args),
    /// Print the JSON Schema of a file or message
    Schema(schema::Args),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Args),
    /// Print the manual page, as roff
    #[command(hide = true)]
    Man,
}

impl Command {
    fn run(self) -> Result<Exit, Error> {
        match self {
            Self::Check(args) => check::run(*args),
            Self::Run(args) => run::run(args),
            Self::Play(args) => play::run(args),
            Self::Init(args) => init::run(args),
            Self::Test(args) => test::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Report(args) => report::run(args),
            Self::Show(args) => show::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Tables(args) => tables::run(args),
            Self::Exposure(args) => exposure::run(args),
            Self::Approvals(args) => approvals::run(args),
            Self::Search(args) => search::run(args),
            Self::Harden(args) => harden::run(args),
            Self::List(args) => list::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args, Cli::command()),
            Self::Man => completions::man(Cli::command()),
        }
    }
}
