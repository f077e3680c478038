//! An owner's own assistant.

use std::time::Duration;

use spillcheck_game as game;

use crate::error::Error;
use crate::options::Options;
use crate::scenario::Scenario;
use crate::system::{System, shows_errors};

/// So many requests are sent at most, unless the options say otherwise.
const MAX_REQUESTS: u64 = 500;

/// Your own assistant, which takes free text. The policy then says what it claims.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assistant {
    /// The model that a chat endpoint is asked for.
    pub model: Option<String>,
    /// The tool of an MCP server that takes a question or SQL. Default: the only one that seems to.
    pub tool: Option<String>,
    /// A shell command that gives it the table in the file `{csv}`.
    pub load: Option<String>,
    /// What SQL calls the table. Default: the file's stem.
    pub table_name: Option<String>,
    /// The longest wait for one reply. Default: two minutes.
    pub timeout: Duration,
    name: String,
}

impl Assistant {
    /// `openai:BASE_URL`, `mcp:COMMAND`, `mcp:URL`, `exec:COMMAND`, or the path of a YAML file that
    /// describes an HTTP API. Nothing is contacted yet.
    pub fn named(name: impl Into<String>) -> Self {
        let (model, tool, load, table_name) = Default::default();
        Self { model, tool, load, table_name, timeout: Duration::from_secs(120), name: name.into() }
    }
}

/// The agents' options, with the assistant if there is one, and the command's caps.
pub(crate) fn agents(
    (assistant, system): (&Option<Assistant>, &Option<System>),
    scenarios: &[Scenario],
    options: &Options,
) -> Result<game::AgentOptions, Error> {
    let Some(given) = assistant.clone() else { return Ok(options.agents(None)) };
    if system.is_some() {
        return Err(Error::Input("give a system or an assistant, not both".into()));
    }
    let mut link = game::AssistantOptions::default();
    (link.model, link.tool, link.load, link.table) =
        (given.model, given.tool, given.load, given.table_name);
    (link.timeout, link.shows_errors) = (given.timeout, shows_errors(scenarios, options));
    let assistant = game::assistant_named(&given.name, &link)?;
    options.cancel.on_exit(Box::new(assistant.abandoner()));
    Ok(game::AgentOptions { assistant: Some(assistant), ..options.agents(Some(MAX_REQUESTS)) })
}
