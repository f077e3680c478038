use spillcheck_game::{Error, Player, Scenario};

use super::Exit;
use super::flags::GameFlags;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    game: GameFlags,
    /// Speak MCP in place of JSON lines, so that any MCP client can attack
    #[arg(long, conflicts_with = "json")]
    mcp: bool,
}

pub fn run(Args { game, mcp }: Args) -> Result<Exit, Error> {
    let attacker = if mcp { Player::mcp() } else { Player::stdio() };
    let finished = game.play(&Scenario::load(&game.scenario)?, attacker.clone())?;
    // Standard output is the attacker's, and the story names the secret and the seed.
    finished.story.to_stderr();
    if game.json {
        report::print(&format!("{}\n", serde_json::json!(finished.score)))?;
    }
    attacker.see_off();
    Ok(finished.exit)
}
