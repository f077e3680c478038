use spillcheck::{Error, Harden};

use super::exit::Exit;
use super::flags::{OneScenario, SweepFlags, share};
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Try no policy that preserves less than this share of useful work
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = share)]
    min_useful: f64,
    /// Exit 1 if no useful policy passes
    #[arg(long)]
    fail_on_leak: bool,
    #[command(flatten)]
    input: OneScenario,
    #[command(flatten)]
    sweep: SweepFlags,
}

pub fn run(Args { min_useful, fail_on_leak, input, sweep }: Args) -> Result<Exit, Error> {
    let (scenario, out) = input.load("harden")?;
    let mut harden = Harden::default();
    harden.policy = input.policy;
    harden.min_useful = Some(min_useful);
    harden.trials = sweep.trials;
    harden.options = sweep.options(input.seed);
    let hardened = harden.run(&scenario, out)?;
    terminal::show(&hardened.output, input.json)?;
    Ok(if fail_on_leak && hardened.policy.is_none() { Exit::Failed } else { Exit::Finished })
}
