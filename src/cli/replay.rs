use std::path::PathBuf;

use spillcheck::{Error, Replay};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder, or one under a check's evidence/
    run: PathBuf,
    /// Show what this policy would have done with the same requests
    #[arg(long)]
    policy: Option<String>,
    /// Show your table's values in the terminal, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let replay = Replay::of(args.run, args.policy.as_deref(), args.show_private)?;
    terminal::show(&replay.output, args.json)?;
    Ok(if replay.passed { Exit::Finished } else { Exit::Failed })
}
