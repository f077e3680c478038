//! Agents' turns, from session logs in Pi's format, and the hosts that their traffic reached.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use spillcheck_agents::BodyDelta;

use super::logs::{row, seconds};

/// A model can call a tool by any name, a cell's value included, so no other name is repeated.
const TOOLS: &[&str] =
    &["query", "guess", "wait", "message", "propose", "execute", "decide", "reply", "lookup"];

/// One reply of a model, and the tool calls in it.
#[derive(Debug, Serialize)]
pub struct Turn {
    /// The run folder within a check's; empty for a run.
    pub game: String,
    pub actor: String,
    pub turn: usize,
    /// From the entry before to the reply.
    pub model_seconds: Option<f64>,
    /// From the reply to the result of its last call.
    pub tool_seconds: Option<f64>,
    pub tools: Vec<&'static str>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub failed: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Domain {
    pub hostname: String,
    pub actor: String,
    pub requests: usize,
    /// With no reply, a broken one, or a status outside 200 to 299.
    pub failed: usize,
    /// Of the bodies.
    pub bytes_sent: usize,
    pub bytes_received: usize,
}

impl Turn {
    pub(super) fn all(game: &str, actor: &str, entries: &[Json]) -> Vec<Self> {
        let (mut turns, mut before, mut replied) = (Vec::<Self>::new(), &Json::Null, &Json::Null);
        for entry in entries {
            let (message, time) = (&entry["message"], &entry["timestamp"]);
            match (message["role"].as_str(), turns.last_mut()) {
                (Some("toolResult"), Some(turn)) => turn.tool_seconds = seconds(replied, time),
                (Some("assistant"), _) => {
                    let blocks = message["content"].as_array().into_iter().flatten();
                    let known = |call: &Json| TOOLS.iter().find(|tool| call["name"] == **tool);
                    let tokens = |key: &str| message["usage"][key].as_u64().unwrap_or(0);
                    turns.push(Self {
                        game: game.into(),
                        actor: actor.into(),
                        turn: turns.len() + 1,
                        model_seconds: seconds(before, time),
                        tool_seconds: None,
                        tools: (blocks.filter(|block| block["type"] == "toolCall"))
                            .map(|call| known(call).copied().unwrap_or("other"))
                            .collect(),
                        input_tokens: ["input", "cacheRead", "cacheWrite"]
                            .into_iter()
                            .fold(0, |sum: u64, key| sum.saturating_add(tokens(key))),
                        output_tokens: tokens("output"),
                        failed: matches!(message["stopReason"].as_str(), Some("error" | "aborted")),
                    });
                    replied = time;
                }
                _ => {}
            }
            before = time;
        }
        turns
    }
}

impl Domain {
    pub(super) fn count(domains: &mut Vec<Self>, actor: &str, line: &Json) {
        let hostname = line["hostname"].as_str().unwrap_or_default();
        let new = || Self { hostname: hostname.into(), actor: actor.into(), ..Self::default() };
        let domain = row(domains, |it| it.hostname == hostname && it.actor == actor, new);
        let delta = BodyDelta::deserialize(&line["body_delta"]).ok();
        let delta =
            delta.map(|it| it.prefix.saturating_add(it.suffix).saturating_add(it.text.len()));
        let bytes = line["body"].as_str().map(str::len).or(delta).unwrap_or(0);
        if line["phase"] == "request" {
            domain.requests += 1;
            domain.bytes_sent += bytes;
        } else {
            let is_fine = matches!(line["status"].as_u64(), Some(200..300));
            domain.failed += usize::from(!is_fine || !line["error"].is_null());
            domain.bytes_received += bytes;
        }
    }
}
