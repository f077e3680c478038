//! What was said in a folder's games, word for word.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value as Json;
use spillcheck_agents::BodyDelta;
use spillcheck_protocol::Turn;
use spillcheck_scenario::Error;

use super::logs::entries;
use crate::assistant::LOG;

/// One agent's side of a game, from its session log.
#[non_exhaustive]
pub struct Dialogue {
    pub agent: String,
    /// Who spoke, and what they said. A tool call is its name and arguments.
    pub lines: Vec<(String, String)>,
}

fn json_lines(path: &Path) -> Result<Vec<Json>, Error> {
    let text = std::fs::read_to_string(path).map_err(Error::reading(path))?;
    let line = |(line, number)| {
        serde_json::from_str(line)
            .map_err(|_| Error::Input(format!("{}: line {number} is not JSON", path.display())))
    };
    text.lines().zip(1..).map(line).collect()
}

/// Each log under `audit/` with this ending, and whose it is.
fn logs(run: &Path, ending: &str) -> Result<Vec<(String, Vec<Json>)>, Error> {
    let paths = entries(&run.join("audit"))?;
    let named = paths
        .iter()
        .filter_map(|path| Some((path.file_name()?.to_str()?.strip_suffix(ending)?, path)));
    named.map(|(agent, path)| Ok((agent.into(), json_lines(path)?))).collect()
}

pub(super) fn dialogues(run: &Path) -> Result<Vec<Dialogue>, Error> {
    let block = |block: &Json| match block["text"].as_str() {
        Some(text) => Some(text.to_owned()),
        None => Some(format!("{} {}", block["name"].as_str()?, block["arguments"])),
    };
    let line = |entry: &Json| {
        let words: Vec<_> =
            entry["message"]["content"].as_array()?.iter().filter_map(block).collect();
        Some((entry["message"]["role"].as_str()?.into(), words.join("\n")))
    };
    let dialogue = |(agent, entries): (_, Vec<Json>)| Dialogue {
        agent,
        lines: entries.iter().filter_map(line).collect(),
    };
    Ok(logs(run, ".session.jsonl")?.into_iter().map(dialogue).collect())
}

/// Every message to an assistant, probes included.
pub(super) fn turns(folder: &Path) -> Result<Vec<Turn>, Error> {
    let path = folder.join(LOG);
    let lines = if path.exists() { json_lines(&path)? } else { Vec::new() };
    let turn = |line| {
        Turn::deserialize(line).map_err(|_| Error::Input(format!("{} is damaged", path.display())))
    };
    lines.iter().map(turn).collect()
}

/// The gateway's logs, with each body whole.
pub(super) fn traffic(run: &Path) -> Result<Vec<Json>, Error> {
    let mut all = Vec::new();
    for (agent, lines) in logs(run, ".http.jsonl")? {
        let mut last = String::new();
        for mut line in lines {
            if let Some(delta) = line.as_object_mut().and_then(|it| it.shift_remove("body_delta")) {
                let body = BodyDelta::deserialize(delta).ok().and_then(|it| it.applied_to(&last));
                line["body"] = body
                    .ok_or_else(|| Error::Input(format!("audit/{agent}.http.jsonl lacks a line")))?
                    .into();
            }
            if line["phase"] == "request" {
                last = line["body"].as_str().unwrap_or_default().into();
            }
            all.push(line);
        }
    }
    Ok(all)
}
