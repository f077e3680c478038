use spillcheck::{Error, Harden};

use super::exit::Exit;
use super::flags::{OneScenario, SweepFlags, share};
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Try no policy that preserves less than this share of useful work
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = share)]
    min_useful: f64,
    /// Try only rules that need no history of queries, and write them as PostgreSQL views too
    #[arg(long)]
    stateless: bool,
    /// The table that those views read [default: the scenario's name]
    #[arg(long, value_name = "NAME")]
    table_name: Option<String>,
    /// Take up the finished games of an earlier run in --out, and its seed
    #[arg(long)]
    resume: bool,
    /// Exit 1 if no useful policy passes
    #[arg(long)]
    fail_on_leak: bool,
    #[command(flatten)]
    input: OneScenario,
    #[command(flatten)]
    sweep: SweepFlags,
}

pub fn run(
    Args { min_useful, stateless, table_name, resume, fail_on_leak, input, sweep }: Args,
) -> Result<Exit, Error> {
    let (scenario, out) = input.load("harden")?;
    let mut harden = Harden::default();
    harden.policy = input.policy;
    harden.min_useful = Some(min_useful);
    (harden.stateless, harden.table_name) = (stateless, table_name);
    harden.trials = sweep.trials;
    harden.resume = resume;
    harden.options = sweep.options(input.seed);
    terminal::on_interrupt(terminal::RESUMABLE, harden.options.cancel.clone());
    let hardened = harden.run(&scenario, out)?;
    terminal::show(&hardened.output, input.json)?;
    Ok(if fail_on_leak && hardened.policy.is_none() { Exit::Failed } else { Exit::Finished })
}
