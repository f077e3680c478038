use std::path::{Path, PathBuf};

use spillcheck_game::{Error, Scenario, find_scenarios};

use super::Exit;
use super::flags::{FIXED_SEED, SweepFlags};
use crate::report::{self, Bar};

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
    let given = if args.scenarios.is_empty() { vec![".".into()] } else { args.scenarios };
    let mut paths = Vec::new();
    for path in given {
        match path.is_dir() && (path == Path::new(".") || !path.join("scenario.yaml").exists()) {
            true => paths.extend(find_scenarios(&path)?.into_iter().map(|found| (found, true))),
            false => paths.push((path, false)),
        }
    }
    let mut tested = Vec::new();
    for (path, searched) in &paths {
        let scenario = Scenario::load(path)?;
        if !scenario.has_expectations() {
            let message = format!("{} has no `expect` block", path.display());
            if !searched {
                return Err(Error::Input(message));
            }
            report::warn(&message);
        }
        tested.extend(scenario.test(&args.sweep.check(args.seed), &Bar::new())?);
    }
    if tested.is_empty() {
        return Err(Error::Input("found no scenario.yaml with an `expect` block".into()));
    }
    let json = serde_json::json!({"version": 1, "seed": args.seed, "results": tested});
    report::result(&report::tests(&tested, args.seed), args.json.then_some(&json))?;
    if let Some(path) = &args.junit {
        report::junit::tests(path, &tested)?;
    }
    Ok(if tested.iter().any(|test| test.errors > 0) {
        Exit::Unfinished
    } else if tested.iter().all(|test| test.passed) {
        Exit::Finished
    } else {
        Exit::Failed
    })
}
