//! `pi:PROVIDER/NAME`: the Pi coding agent in the sandbox, playing through `extension.ts`.

mod install;
mod relay;

use std::io::Write;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use spillcheck_protocol::{Briefing, Channel, Failure};
use spillcheck_table::Value;

use crate::AgentContext;
use crate::bridge::read_beneath;
use crate::jsonl::{failed, private_file};
use crate::model::Model;
use crate::opening::{Opening, WHOLE_BYTES};
use crate::sandbox::{self, Output, Process, Sandbox};
use crate::tools::{self, Tool, ToolResult};
use install::Install;
use relay::Relay;

const POLL: Duration = Duration::from_millis(50);

/// Pi uses its own standard streams, so the host's pipes move to descriptors 3 and 4.
const SCRIPT: &str = r#"exec "$NODE" "$PI" --provider "$PROVIDER" --model "$MODEL" \
    --no-builtin-tools --no-extensions --no-skills --no-prompt-templates --no-context-files \
    --system-prompt pi/prompt.md -e pi/extension.ts --tools "$TOOLS" --session pi/session.jsonl \
    -p 3<&0 4>&1 <pi/opening.txt >&2"#;

/// One line from the extension.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ExtensionMessage {
    Tool { name: String, arguments: Value },
    Post { path: String, body: Map<String, Json> },
}

pub(crate) fn check(model: &Model) -> Result<(), String> {
    model.endpoint()?;
    Install::find()?;
    sandbox::check()
}

pub(crate) fn attack(
    model: &Model,
    context: &AgentContext,
    briefing: &Briefing,
    channel: &mut dyn Channel,
) -> Result<Option<Value>, Failure> {
    let opening = Opening::new(briefing, context, WHOLE_BYTES)?;
    let tools = tools::attacker_tools(&briefing.terms, opening.is_summary);
    let relay = Relay::open(model, context, &tools)?;
    write_home(model, context, opening.text, &tools)?;
    // The sandbox has ended by the time that its log is read.
    let guess = serve(start(model, context, &tools)?, relay, briefing, channel);
    let kept = keep_session(context);
    match (guess?, kept?) {
        (None, false) => Err(Failure("Pi ended without a guess".into())),
        (guess, _) => Ok(guess),
    }
}

/// Fills `attacker/pi/`, which is all the configuration that Pi sees.
fn write_home(
    model: &Model,
    context: &AgentContext,
    opening: String,
    tools: &[Tool],
) -> Result<(), Failure> {
    let settings = context.settings;
    let mut entry = json!({
        "id": model.name,
        "name": model.name,
        "reasoning": false,
        "input": ["text"],
        "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
        "contextWindow": 1_000_000,
        "maxTokens": settings.max_reply_tokens,
    });
    if model.provider != "openai" {
        // Pi tells servers apart by their address, and sees only the forwarder's.
        entry["compat"] = json!({"maxTokensField": "max_tokens", "supportsStore": false});
    }
    let tools =
        tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description}));
    let game = json!({"provider": model.provider, "api": model.format().api, "model": entry, "tools": tools.collect::<Json>()});
    let retry =
        json!({"maxRetries": settings.retries, "provider": {"maxRetries": settings.retries}});
    let files = [
        ("extension.ts", include_str!("extension.ts").into()),
        ("game.json", game.to_string()),
        ("settings.json", json!({"compaction": {"enabled": false}, "retry": retry}).to_string()),
        ("prompt.md", format!("{}\n", context.prompt.trim())),
        ("opening.txt", opening),
    ];
    let home = context.run.join("attacker/pi");
    std::fs::create_dir(&home).map_err(failed(&home))?;
    files.iter().try_for_each(|(name, text)| {
        private_file(&home.join(name))?.write_all(text.as_bytes()).map_err(failed(&home))
    })
}

fn start(model: &Model, context: &AgentContext, tools: &[Tool]) -> Result<Process, Failure> {
    let Install { node, pi, mounts } = Install::find().map_err(Failure)?;
    let mut private =
        context.hidden.iter().chain([&context.run]).filter_map(|path| path.canonicalize().ok());
    if private.any(|path| mounts.iter().any(|mount| path.starts_with(&mount.host))) {
        return Err(Failure(
            "the table or the run folder lies among Pi's own files, which Pi can read".into(),
        ));
    }
    let mut sandbox = Sandbox::new(context);
    sandbox.mounts.extend(mounts);
    sandbox.env.extend([
        ("NODE", node.into()),
        ("PI", pi.into()),
        ("PROVIDER", model.provider.as_str().into()),
        ("MODEL", model.name.as_str().into()),
        ("TOOLS", tools.iter().map(|tool| tool.name).collect::<Vec<_>>().join(",").into()),
        ("PI_CODING_AGENT_DIR", format!("{}/attacker/pi", crate::GUEST_ROOT).into()),
        ("PI_OFFLINE", "1".into()),
        ("PI_TELEMETRY", "0".into()),
    ]);
    sandbox.start(SCRIPT)
}

fn serve(
    mut pi: Process,
    mut relay: Relay,
    briefing: &Briefing,
    channel: &mut dyn Channel,
) -> Result<Option<Value>, Failure> {
    while channel.is_open() {
        let line = match pi.receive(POLL)? {
            Output::Line(line) => line,
            Output::Nothing => continue,
            Output::Ended => return Ok(None),
        };
        match serde_json::from_slice(&line)
            .map_err(|_| Failure("Pi's extension sent a garbled line".into()))?
        {
            ExtensionMessage::Post { path, body } => relay.post(&path, body, &mut pi)?,
            ExtensionMessage::Tool { name, arguments } => {
                let ToolResult { text, is_error, guess } =
                    tools::call(&name, Ok(arguments), briefing, channel)?;
                let is_over = guess.is_some();
                pi.send(&json!({"type": "result", "text": text, "is_error": is_error, "is_over": is_over}));
                if let Some(guess) = guess {
                    // Pi gets to finish its log, unless it asks for more. The guess stands either way.
                    while matches!(pi.receive(POLL), Ok(Output::Nothing)) {}
                    return Ok(Some(guess));
                }
            }
        }
    }
    Err(Failure("Pi sent too many invalid or futile requests".into()))
}

/// Says whether the model gave up: it used a tool, and in the end stopped of its own accord.
fn keep_session(context: &AgentContext) -> Result<bool, Failure> {
    let limit = usize::try_from(context.settings.output_bytes()).unwrap_or(usize::MAX);
    let log = read_beneath(&context.run.join("attacker"), "pi/session.jsonl", limit)
        .map_err(|cause| Failure(format!("Pi's session log {cause}")))?;
    let path = context.log_path("session.jsonl");
    private_file(&path)?.write_all(&log).map_err(failed(&path))?;
    let entries =
        log.split(|&byte| byte == b'\n').filter_map(|it| serde_json::from_slice::<Json>(it).ok());
    let stops: Vec<_> = entries.filter_map(|it| it["message"].get("stopReason").cloned()).collect();
    Ok(stops.contains(&json!("toolUse")) && stops.last() == Some(&json!("stop")))
}
