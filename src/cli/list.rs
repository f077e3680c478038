use spillcheck::{Error, built_ins};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { json }: Args) -> Result<Exit, Error> {
    let lists = built_ins();
    terminal::print(&if json { format!("{:#}\n", lists.json) } else { lists.text })
}
