use std::path::PathBuf;

use spillcheck::{Check, Error};

use super::exit::Exit;
use super::flags::{FIXED_SEED, SweepFlags};
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Built-in names, scenario.yaml files or folders [default: every scenario under this folder]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = FIXED_SEED)]
    seed: u64,
    #[command(flatten)]
    sweep: SweepFlags,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut check = Check::default();
    check.trials = args.sweep.trials;
    check.options = args.sweep.options(Some(args.seed));
    let tests =
        check.test(&if args.scenarios.is_empty() { vec![".".into()] } else { args.scenarios })?;
    terminal::show(&tests.output, args.json)?;
    args.junit.map(|path| tests.write_junit(path)).transpose()?;
    Ok(match (tests.is_finished, tests.passed) {
        (false, _) => Exit::Unfinished,
        (true, false) => Exit::Failed,
        (true, true) => Exit::Finished,
    })
}
