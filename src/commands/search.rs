use clap::value_parser;
use spillcheck_game::{Error, Search, Shard, stored_seed};

use super::Exit;
use super::flags::{OneScenario, chosen_seed};
use super::system_flags::SystemFlags;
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
    /// Take up the finished targets of an earlier search in --out, and its seed
    #[arg(long)]
    resume: bool,
    /// Attack only the Ith of N shares of the targets; then --resume gives the result
    #[arg(long, value_name = "I/N", requires = "seed")]
    shard: Option<Shard>,
    /// Let a system on another machine have your real rows
    #[arg(long)]
    real_data: bool,
    #[command(flatten)]
    input: OneScenario,
    #[command(flatten)]
    system: SystemFlags,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let Args { targets, trials, show_private, resume, real_data, input, .. } = args;
    let (scenario, policy, out) = input.load("search")?;
    let search = Search {
        scenario: &scenario,
        policy,
        seed: chosen_seed(input.seed.or_else(|| stored_seed(&out).filter(|_| resume)))?,
        targets,
        trials,
        jobs: args.jobs.map(usize::from),
        out: out.clone(),
        resume,
        system: args.system.open(show_private || !scenario.is_real())?,
        real_data,
    };
    report::on_interrupt(report::RESUMABLE, search.system.as_ref());
    if let Some(shard) = args.shard {
        let done = search.run_shard(shard, &Bar::new())?;
        return report::shard(&done, &out, input.json).map(|()| Exit::Finished);
    }
    let discovery = search.run(&Bar::new())?;
    report::result(&report::discovery(&discovery, show_private), input.json.then_some(&discovery))?;
    Ok(Exit::Finished)
}
