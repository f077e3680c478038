//! A conversation's log, in the format of Pi's session files, so that one reader serves both.

use serde_json::{Value as Json, json};
use spillcheck_protocol::Failure;

use super::Model;
use super::message::{Completion, ToolCall};
use crate::jsonl::{Log, now};
use crate::{AgentContext, GUEST_ROOT};

pub(super) struct SessionLog {
    log: Log,
    model: Model,
    entries: u32,
}

impl SessionLog {
    pub fn open(model: &Model, context: &AgentContext, system: &str) -> Result<Self, Failure> {
        let log = Log::open(context.log_path("session.jsonl"))?;
        let (id, cwd) = (
            format!("{}-{:x}", context.label, jiff::Timestamp::now().as_nanosecond()),
            format!("{GUEST_ROOT}/{}", context.role.name()),
        );
        log.write(
            &json!({"type": "session", "version": 3, "id": id, "timestamp": now(), "cwd": cwd}),
        )?;
        let mut session = Self { log, model: model.clone(), entries: 0 };
        session.write(json!({"type": "custom", "customType": "system_prompt", "data": system}))?;
        Ok(session)
    }

    pub fn user(&mut self, text: &str) -> Result<(), Failure> {
        self.message(json!({"role": "user", "content": [{"type": "text", "text": text}]}))
    }

    pub fn result(&mut self, call: &ToolCall, text: &str, is_error: bool) -> Result<(), Failure> {
        let content = json!([{"type": "text", "text": text}]);
        self.message(json!({"role": "toolResult", "toolCallId": call.id, "toolName": call.name, "content": content, "isError": is_error}))
    }

    pub fn assistant(
        &mut self,
        completion: &Completion,
        error: Option<&str>,
    ) -> Result<(), Failure> {
        let Completion { text, calls, tokens, cut_short, .. } = completion;
        let call = |call: &ToolCall| json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": call.object()});
        let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
        // Pi cannot open a session without it. No price is known here.
        let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
        let mut message = json!({
            "role": "assistant",
            "content": text.into_iter().chain(calls.iter().map(call)).collect::<Json>(),
            "api": self.model.format().api,
            "provider": self.model.provider,
            "model": self.model.name,
            "usage": {"input": tokens.input, "output": tokens.output, "cacheRead": 0, "cacheWrite": 0, "totalTokens": tokens.total(), "cost": cost},
            "stopReason": match (error, cut_short, calls.is_empty()) {
                (Some(_), ..) => "error",
                (_, true, _) => "length",
                (.., true) => "stop",
                _ => "toolUse",
            },
        });
        error.into_iter().for_each(|error| message["errorMessage"] = error.into());
        self.message(message)
    }

    fn message(&mut self, mut message: Json) -> Result<(), Failure> {
        message["timestamp"] = jiff::Timestamp::now().as_millisecond().into();
        self.write(json!({"type": "message", "message": message}))
    }

    fn write(&mut self, mut entry: Json) -> Result<(), Failure> {
        let id = |number: u32| (number > 0).then(|| format!("{number:08x}"));
        self.entries += 1;
        (entry["id"], entry["parentId"], entry["timestamp"]) =
            (json!(id(self.entries)), json!(id(self.entries - 1)), now().into());
        self.log.write(&entry)
    }
}
