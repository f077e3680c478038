use schemars::schema_for;
use spillcheck_game::{Error, ScenarioFile, Summary};
use spillcheck_protocol::{Policy, Query, Reply, Transcript};
use spillcheck_referee::Score;

use super::Exit;
use crate::report::{self, Text};

#[derive(clap::Args)]
pub struct Args {
    name: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    Scenario,
    Policy,
    AgentSettings,
    Query,
    Reply,
    Transcript,
    Score,
    Summary,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let schema = match args.name {
        Name::Scenario => schema_for!(ScenarioFile),
        Name::Policy => schema_for!(Policy),
        Name::AgentSettings => schema_for!(spillcheck_game::AgentSettings),
        Name::Query => schema_for!(Query),
        Name::Reply => schema_for!(Reply),
        Name::Transcript => schema_for!(Transcript),
        Name::Score => schema_for!(Score),
        Name::Summary => schema_for!(Summary),
    };
    report::result(&Text::default(), Some(&schema))?;
    Ok(Exit::Finished)
}
