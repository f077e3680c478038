use std::path::PathBuf;

use spillcheck::{Error, Show};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run, or of a check
    run: PathBuf,
    /// Print every message to an assistant, and not only those of the game or of the leaks
    #[arg(long)]
    all: bool,
    /// Print a run's traffic with model providers as JSON lines, with each body whole
    #[arg(long, conflicts_with_all = ["all", "json"])]
    http: bool,
    /// Show the words themselves, which hold your table's values, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Print the conversations as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut show = Show::default();
    (show.all, show.show_private) = (args.all, args.show_private);
    let output = if args.http { show.traffic(args.run)? } else { show.conversations(args.run)? };
    terminal::show(&output, args.json)
}
