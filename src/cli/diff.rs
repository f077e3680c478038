use std::path::PathBuf;

use spillcheck::{Diff, Error};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier result: the folder of a check or a run, or its summary.json
    a: PathBuf,
    /// The later one
    b: PathBuf,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let diff = Diff::between(args.a, args.b)?;
    terminal::show(&diff.output, args.json)?;
    Ok(if diff.is_worse { Exit::Failed } else { Exit::Finished })
}
