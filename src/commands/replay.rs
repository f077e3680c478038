use std::path::PathBuf;

use serde_json::json;
use spillcheck_game::{Error, Replay, replay};

use super::Exit;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder, or one under a check's evidence/
    run: PathBuf,
    /// Show what this policy would have done with the same requests
    #[arg(long)]
    policy: Option<String>,
    /// Show your table's values in the terminal, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let replay = replay(&args.run, args.policy.as_deref())?;
    let (json, passed) = match &replay {
        Replay::Broken(cause) => (json!({"version": 1, "intact": false, "cause": cause}), false),
        Replay::Played { differences, again, real_data, .. } => {
            let score = report::shareable(&again.score, *real_data && !args.show_private);
            let json =
                json!({"version": 1, "intact": true, "differences": differences, "score": score});
            (json, differences.is_empty() || args.policy.is_some())
        }
    };
    report::result(
        &report::replay(&replay, args.policy.as_deref(), args.show_private),
        args.json.then_some(&json),
    )?;
    Ok(if passed { Exit::Finished } else { Exit::Failed })
}
