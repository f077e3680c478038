use std::path::PathBuf;

use spillcheck_game::Error;

use super::Exit;
use crate::report;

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
    let made = report::of_folder(&dir, show_private)?;
    report::result(&report::whole(&made, &dir), json.then_some(&made))?;
    Ok(Exit::Finished)
}
