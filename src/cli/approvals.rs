use std::path::PathBuf;

use spillcheck::{Error, approvals};

use super::exit::Exit;
use super::terminal;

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
    let output = match verb {
        Verb::List { run } => approvals::list(&run, show_private),
        Verb::Show { run, request_id } => {
            approvals::show(&run, request_id.as_deref(), show_private)
        }
        Verb::Approve(Named { run, request_id }) => approvals::decide(&run, &request_id, true),
        Verb::Deny(Named { run, request_id }) => approvals::decide(&run, &request_id, false),
    };
    terminal::show(&output?, json)
}
