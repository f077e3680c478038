use clap::builder::PossibleValuesParser;
use spillcheck::{Error, schemas};

use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(schemas().map(|(name, _)| name)))]
    name: String,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let schema = schemas().find(|(name, _)| *name == args.name).map(|(_, schema)| schema());
    terminal::result("", schema.as_ref())
}
