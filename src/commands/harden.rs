use spillcheck_game::{Error, Harden};

use super::Exit;
use super::check::share;
use super::flags::{OneScenario, SweepFlags, chosen_seed};
use crate::report::{self, Bar};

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
    let (scenario, policy, out) = input.load("harden")?;
    let check = sweep.check(chosen_seed(input.seed)?);
    let hardened = Harden { scenario: &scenario, policy, check, min_useful, out: out.clone() }
        .run(&Bar::new())?;
    report::of_harden(&scenario.name, &hardened, min_useful, &out)?;
    let mut text = report::hardened(&hardened, min_useful);
    text.line(format!("The report is {}.", report::quoted(&out.join("report.html"))));
    report::result(&text, input.json.then_some(&hardened))?;
    Ok(if fail_on_leak && hardened.policy.is_none() { Exit::Failed } else { Exit::Finished })
}
