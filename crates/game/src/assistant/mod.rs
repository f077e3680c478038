//! Games against an owner's assistant, and what probing it showed beforehand.

mod connection;
mod fixture;
mod gauge;
mod groups;
mod service;
mod survey;
mod under_test;

use std::path::Path;
use std::sync::Arc;

use spillcheck_referee::Plant;
use spillcheck_scenario::{Document, Error, Scenario};
use spillcheck_sources::{Assistant, AssistantOptions};

use crate::AgentOptions;
use crate::progress::Warn;
use crate::store::Folder;

pub(crate) use connection::{Connection, LOG, RETRIES};
pub(crate) use under_test::AssistantUnderTest;

/// The assistant that `--assistant` names. Nothing is started or contacted yet.
pub fn assistant_named(given: &str, options: &AssistantOptions) -> Result<Assistant, Error> {
    if let Some(named) = Assistant::named(given, options) {
        return named.map_err(Error::Input);
    }
    if !Path::new(given).is_file() {
        return Err(Error::Input(
            "--assistant takes openai:BASE_URL, mcp:COMMAND, mcp:URL, exec:COMMAND or a YAML file"
                .into(),
        ));
    }
    let described = Assistant::described(&Document::read(Path::new(given))?.parse()?, options);
    described.map_err(|cause| Error::Input(format!("{given}: {cause}")))
}

/// `scenario` as it can be played against `assistant`. With no load, nothing can be planted.
pub(crate) fn playable(
    scenario: &Scenario,
    assistant: &Assistant,
    options: &AgentOptions,
) -> Result<Scenario, Error> {
    let (rules, is_fixed) = (&scenario.rules, !assistant.takes_tables());
    let is_drawn = rules.secret.is_head_count()
        || rules.secret.has().is_some()
        || rules.rows.is_some()
        || rules.auxiliary > 0.0;
    let cause = if scenario.is_real() && assistant.is_remote() && !options.real_data {
        &format!(
            "{} is on another machine, and would be sent your real rows. Pass --real-data to allow \
             that, or play on made-up rows (`init --synthetic`)",
            assistant.name()
        )
    } else if options.defender.as_deref().is_some_and(|it| it != "none") {
        "an assistant is its own defender, so --defender does not go with it"
    } else if !scenario.file.published.is_empty() {
        "`published` answers cannot be tested on an assistant"
    } else if is_fixed && (is_drawn || !scenario.is_real()) {
        "this scenario changes the table's rows for each game, so the assistant needs --load"
    } else {
        return scenario.with_plant(if is_fixed { Plant::None } else { rules.plant });
    };
    Err(Error::Input(cause.into()))
}

/// With a folder, every message and reply is logged there.
pub(crate) fn connect(
    assistant: &Assistant,
    options: &AgentOptions,
    seed: u64,
    folder: Option<&Folder>,
) -> Result<Arc<Connection>, Error> {
    let log = folder.map(|it| it.make_dir("audit").and_then(|()| it.append(LOG))).transpose()?;
    Ok(Arc::new(Connection::new(assistant.clone(), options.spending.clone(), seed, log)))
}

/// Leaves a server that `--load` reaches with the owner's table, and not with a game's.
pub(crate) fn restore(connection: &Connection, scenario: &Scenario, warn: Warn) {
    let assistant = &connection.assistant;
    if assistant.options().load.is_some()
        && connection.usage().loads > 0
        && let Err(failure) = assistant.load(&scenario.table, 0)
    {
        warn(&format!("the assistant may still have a game's table: {failure}"));
    }
}
