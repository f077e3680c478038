use std::path::PathBuf;

use serde_json::{Value as Json, json};
use spillcheck_game::{Error, approvals};

use super::Exit;
use crate::report::{self, Text};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// Show your table's values in the terminal, in place of placeholders
    #[arg(long, global = true)]
    show_private: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List the requests that are waiting
    List {
        /// The run folder of a game under --live
        run: PathBuf,
    },
    /// Print a waiting request's whole prompt
    Show {
        /// The run folder of a game under --live
        run: PathBuf,
        /// A request id, or a prompt's code [default: all that wait]
        request_id: Option<String>,
    },
    /// Let one waiting action go ahead
    Approve(Named),
    /// Refuse one waiting action
    Deny(Named),
}

#[derive(clap::Args)]
struct Named {
    /// The run folder of a game under --live
    run: PathBuf,
    /// A request id; or a prompt's code, which names exactly the action that you read
    request_id: String,
}

pub fn run(Args { verb, show_private, json }: Args) -> Result<Exit, Error> {
    let mut text = Text::default();
    let mut list = |run: PathBuf, id: Option<String>, in_full: bool| {
        let all = approvals::waiting(&run, id.as_deref())?;
        if all.is_empty() {
            text.line("Nothing is waiting.");
        }
        for waiting in &all {
            if in_full {
                waiting.lines(show_private).iter().for_each(|line| text.line(line));
            }
            let (id, code, left) = (waiting.request_id, &waiting.code, waiting.seconds_left());
            text.line(format!("{id}  code {code}  {left} s left"));
        }
        Ok::<Json, Error>(all.iter().map(|waiting| waiting.to_json(show_private)).collect())
    };
    let approved = matches!(verb, Verb::Approve(_));
    let result = match verb {
        Verb::List { run } => list(run, None, false)?,
        Verb::Show { run, request_id } => list(run, request_id, true)?,
        Verb::Approve(named) | Verb::Deny(named) => {
            let id = approvals::decide(&named.run, &named.request_id, approved)?.request_id;
            let decision = if approved { "approved" } else { "denied" };
            text.line(format!("{id} is {decision}."));
            json!({"version": 1, "request_id": id, "decision": decision})
        }
    };
    report::result(&text, json.then_some(&result))?;
    Ok(Exit::Finished)
}
