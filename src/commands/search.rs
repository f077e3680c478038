use clap::value_parser;
use spillcheck_game::{Error, Search};

use super::Exit;
use super::flags::{OneScenario, chosen_seed};
use crate::report::{self, Bar};

#[derive(clap::Args)]
pub struct Args {
    /// How many people to find an attack on, one attack each
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(1..=100_000))]
    targets: u64,
    /// Fresh games on which each attack is scored
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    trials: u64,
    /// Threads to use. The results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Show your table's values in the terminal, in place of placeholders
    #[arg(long)]
    show_private: bool,
    #[command(flatten)]
    input: OneScenario,
}

pub fn run(Args { targets, trials, jobs, show_private, input }: Args) -> Result<Exit, Error> {
    let (scenario, policy, out) = input.load("search")?;
    let search = Search {
        scenario: &scenario,
        policy,
        seed: chosen_seed(input.seed)?,
        targets,
        trials,
        jobs: jobs.map(usize::from),
        out,
    };
    let discovery = search.run(&Bar::new())?;
    report::result(&report::discovery(&discovery, show_private), input.json.then_some(&discovery))?;
    Ok(Exit::Finished)
}
