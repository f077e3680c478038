use spillcheck::{Attacker, Error};

use super::exit::Exit;
use super::game_flags::GameFlags;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    game: GameFlags,
    /// Who attacks; see `spillcheck list` [default: the scenario's]
    #[arg(long)]
    attacker: Option<String>,
}

pub fn run(Args { game, attacker }: Args) -> Result<Exit, Error> {
    let (output, exit) = game.play(attacker.as_deref().map(Attacker::named).transpose()?)?;
    terminal::show(&output, game.json).map(|_| exit)
}
