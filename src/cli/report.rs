use std::path::PathBuf;

use spillcheck::{Error, Report};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run, a check or harden. Its report.html is written anew
    dir: PathBuf,
    /// Show your table's values, in place of placeholders. That report is not for sharing
    #[arg(long)]
    show_private: bool,
    /// Print the report as JSON, and nothing else, on standard output
    #[arg(long)]
    json: bool,
}

pub fn run(Args { dir, show_private, json }: Args) -> Result<Exit, Error> {
    let report = Report::rebuild(dir, show_private)?;
    if show_private && report.has_placeholders() {
        terminal::warn("this folder keeps no game, so it has no values to show");
    }
    terminal::show(&report.to_output()?, json)
}
