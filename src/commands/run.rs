use spillcheck_game::{Error, Player, Scenario};

use super::Exit;
use super::flags::GameFlags;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    game: GameFlags,
    /// Who attacks; see `spillcheck list` [default: the scenario's]
    #[arg(long)]
    attacker: Option<String>,
}

pub fn run(Args { game, attacker }: Args) -> Result<Exit, Error> {
    let scenario = Scenario::load(&game.scenario)?;
    let finished =
        game.play(&scenario, Player::named(attacker.as_deref().unwrap_or(scenario.strategy()))?)?;
    report::result(&finished.story, game.json.then_some(&finished.score))?;
    Ok(finished.exit)
}
