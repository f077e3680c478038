//! An assistant that is one tool of an MCP server. A client needs only three of the protocol's
//! requests, and sending them here keeps them to the same timeouts and certificates as any other.

use std::path::Path;

use serde_json::{Value as Json, json};
use spillcheck_protocol::{Failure, unknown};

use super::api::words;
use super::endpoint::Endpoint;
use super::link::{Attempt, Conversation, Link, Said, failed};
use crate::process::{Launcher, Process};

const PROTOCOL: &str = "2025-06-18";
/// JSON-RPC's codes for a request that is malformed or names no method, and MCP's for a closed
/// connection and a timeout.
const PROTOCOL_ERRORS: [i64; 5] = [-32700, -32600, -32601, -32000, -32001];
/// Words in the name of a tool that takes questions or SQL, and of one that changes things.
const ASKING: [&str; 6] = ["ask", "chat", "question", "sql", "query", "answer"];
const OTHER: [&str; 7] = ["write", "create", "insert", "update", "delete", "explain", "analyze"];

pub(super) enum Server {
    Stdio(Launcher, Option<Process>),
    /// With the headers that the handshake settled.
    Http(Endpoint, Vec<(&'static str, String)>),
}

pub(super) struct Mcp {
    server: Server,
    wanted: Option<String>,
    /// The tool and its argument, once the handshake is done.
    tool: Option<(String, String)>,
    requests: u64,
}

impl Mcp {
    pub fn new(server: Server, wanted: Option<String>) -> Self {
        Self { server, wanted, tool: None, requests: 0 }
    }

    /// `notification` goes first. The reply has a `result` or an `error`.
    fn request(&mut self, notification: Option<&str>, method: &str, params: Json) -> Attempt<Json> {
        self.requests += 1;
        let id = self.requests;
        let notification = notification.map(|method| json!({"jsonrpc": "2.0", "method": method}));
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let is_reply = move |it: &Json| it["id"] == id && it.get("method").is_none();
        let (reply, body) = match &mut self.server {
            Server::Stdio(launcher, process) => {
                let process = match process {
                    Some(process) => process,
                    None => process.insert(launcher.start()?),
                };
                let lines: Vec<_> =
                    notification.iter().chain([&request]).map(Json::to_string).collect();
                let wanted =
                    move |line: &[u8]| serde_json::from_slice(line).is_ok_and(|it| is_reply(&it));
                let line = process.ask(lines.join("\n"), Some(Box::new(wanted)))?;
                (serde_json::from_slice(&line).ok(), String::from_utf8_lossy(&line).into())
            }
            Server::Http(endpoint, headers) => {
                notification.map(|it| endpoint.post(&it, headers)).transpose()?;
                let posted = endpoint.post(&request, headers)?;
                let reply = posted.values().into_iter().find(is_reply);
                if method == "initialize" {
                    let session =
                        posted.headers.get("mcp-session-id").and_then(|it| it.to_str().ok());
                    let version =
                        reply.as_ref().and_then(|it| it["result"]["protocolVersion"].as_str());
                    let settled = [("mcp-session-id", session), ("mcp-protocol-version", version)];
                    headers.extend(
                        settled.into_iter().filter_map(|(name, it)| Some((name, it?.into()))),
                    );
                }
                (reply, posted.body)
            }
        };
        let is_sound = |it: &Json| match it["error"]["code"].as_i64() {
            Some(code) => method == "tools/call" && !PROTOCOL_ERRORS.contains(&code),
            None => it["result"].is_object(),
        };
        reply
            .filter(is_sound)
            .ok_or_else(|| failed(format!(" gave no MCP result for `{method}`"), &body))
    }

    fn handshake(&mut self) -> Attempt<(String, String)> {
        self.close();
        let client = json!({"name": "spillcheck", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client});
        self.request(None, "initialize", hello)?;
        let (mut tools, mut page, mut first) =
            (Vec::new(), json!({}), Some("notifications/initialized"));
        for _ in 0..100 {
            let listed = self.request(first.take(), "tools/list", page)?["result"].take();
            tools.extend(listed["tools"].as_array().cloned().unwrap_or_default());
            let Some(cursor) = listed["nextCursor"].as_str() else { break };
            page = json!({"cursor": cursor});
        }
        Ok(choose(&tools, self.wanted.as_deref()).map_err(Failure)?)
    }

    fn close(&mut self) {
        self.tool = None;
        match &mut self.server {
            Server::Stdio(_, process) => *process = None,
            Server::Http(_, headers) => {
                *headers = vec![("accept", "application/json, text/event-stream".into())]
            }
        }
    }
}

/// The tool to call, and the argument that takes the message.
fn choose(tools: &[Json], wanted: Option<&str>) -> Result<(String, String), String> {
    let name = |tool: &'_ Json| tool["name"].as_str().unwrap_or_default().to_owned();
    let names: Vec<_> = tools.iter().map(name).collect();
    let usable = tools.iter().filter_map(|tool| Some((name(tool), argument(tool)?)));
    let mut usable: Vec<_> = usable.collect();
    if let Some(wanted) = wanted {
        return match usable.into_iter().find(|(name, _)| name == wanted) {
            Some(tool) => Ok(tool),
            None if names.iter().any(|name| name == wanted) => {
                Err(format!("the tool `{wanted}` does not take one piece of text"))
            }
            None => Err(unknown("--tool", wanted, names.iter().map(String::as_str))),
        };
    }
    let has = |name: &str, words: &[&str]| words.iter().any(|it| name.to_lowercase().contains(it));
    usable.retain(|(name, _)| names.len() == 1 || has(name, &ASKING) && !has(name, &OTHER));
    match usable.as_slice() {
        [only] => Ok(only.clone()),
        _ => {
            Err(format!("say with --tool which tool takes a question or SQL: {}", names.join(", ")))
        }
    }
}

/// Its one required argument if that is text, or else the first that is.
fn argument(tool: &Json) -> Option<String> {
    let schema = &tool["inputSchema"];
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let is_needed = |name: &str| required.is_empty() || required == [name];
    let mut arguments = schema["properties"].as_object()?.iter();
    let (name, _) = arguments.find(|(name, it)| it["type"] == "string" && is_needed(name))?;
    Some(name.clone())
}

impl Link for Mcp {
    /// A tool's own error is its reply, since that is how a SQL tool refuses.
    fn say(&mut self, _: &mut Conversation, text: &str) -> Attempt<Said> {
        let chosen = self.tool.take().map_or_else(|| self.handshake(), Ok)?;
        let (tool, argument) = self.tool.insert(chosen).clone();
        let call = json!({"name": tool, "arguments": {argument: text}});
        let reply = self.request(None, "tools/call", call).inspect_err(|_| self.close())?;
        let (content, structured) =
            (&reply["result"]["content"], &reply["result"]["structuredContent"]);
        let text = Some(content).filter(|it| !it.is_null()).map(words);
        // A tool's text and its structured result are most often the same thing twice.
        let is_new = |it: &&Json| {
            let same = text.as_deref().is_some_and(|text| {
                it["result"] == text
                    || serde_json::from_str::<Json>(text)
                        .is_ok_and(|own| own == **it || own == it["result"])
            });
            !it.is_null() && !same
        };
        let rest = [structured, &reply["error"]].into_iter().filter(is_new).map(Json::to_string);
        Ok(text.clone().into_iter().chain(rest).collect::<Vec<_>>().join("\n").into())
    }

    /// A server that was started here may read its table only as it starts.
    fn load(&mut self, _: &Path, _: u64) -> Result<(), Failure> {
        if let Server::Stdio(..) = self.server {
            self.close();
        }
        Ok(())
    }
}
