use spillcheck::{Attacker, Error};

use super::exit::Exit;
use super::game_flags::GameFlags;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    game: GameFlags,
    /// Speak MCP in place of JSON lines, so that any MCP client can attack
    #[arg(long, conflicts_with = "json")]
    mcp: bool,
}

pub fn run(Args { game, mcp }: Args) -> Result<Exit, Error> {
    let attacker = if mcp { Attacker::mcp() } else { Attacker::stdio() };
    let (output, exit) = game.play(Some(attacker.clone()))?;
    // Standard output is the attacker's, and the text names the secret and the seed.
    terminal::to_stderr(&output.text);
    if game.json {
        terminal::print(&format!("{}\n", output.json))?;
    }
    attacker.disconnect();
    Ok(exit)
}
