use spillcheck_game::{Error, Player, Scenario};

use super::Exit;
use super::flags::GameFlags;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    game: GameFlags,
}

pub fn run(Args { game }: Args) -> Result<Exit, Error> {
    let finished = game.play(&Scenario::load(&game.scenario)?, Player::stdio())?;
    // Standard output is the attacker's, and the story names the secret and the seed.
    finished.story.to_stderr();
    if game.json {
        report::print(&format!("{}\n", serde_json::json!(finished.score)))?;
    }
    Ok(finished.exit)
}
