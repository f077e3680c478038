use clap::value_parser;
use spillcheck::{Error, Search, Shard};

use super::exit::Exit;
use super::flags::{OneScenario, options};
use super::system_flags::SystemFlags;
use super::terminal;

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
    let (scenario, out) = args.input.load("search")?;
    let mut search = Search::default();
    search.policy = args.input.policy;
    search.system = args.system.system();
    search.targets = Some(args.targets);
    search.trials = Some(args.trials);
    search.resume = args.resume;
    search.options = options(args.input.seed, args.jobs);
    search.options.show_private = args.show_private;
    search.options.real_data = args.real_data;
    terminal::on_interrupt(terminal::RESUMABLE, search.options.cancel.clone());
    let output = match args.shard {
        Some(shard) => search.run_shard(&scenario, &out, shard)?,
        None => search.run(&scenario, out)?.output,
    };
    terminal::show(&output, args.input.json)
}
