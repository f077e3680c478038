use spillcheck_game::{Error, attackers, defenders, presets, scenarios};

use super::Exit;
use crate::report::{self, Text};

#[derive(clap::Args)]
pub struct Args {
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (mut text, mut json) = (Text::default(), serde_json::json!({"version": 1}));
    for (title, list) in [
        ("Scenarios", scenarios()),
        ("Presets", presets()),
        ("Attackers", attackers()),
        ("Defenders", defenders()),
    ] {
        text.line(title);
        text.table(list.iter().map(|listed| vec![listed.name.clone(), listed.summary.clone()]));
        json[title.to_lowercase()] = serde_json::json!(list);
    }
    if args.json {
        text = Text::default();
    }
    report::result(&text, args.json.then_some(&json))?;
    Ok(Exit::Finished)
}
