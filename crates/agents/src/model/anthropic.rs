//! Anthropic's messages.

use serde_json::{Value as Json, json};

use super::message::{ApiFormat, Completion, CompletionRequest, Message, ToolCall, usage};
use crate::tools::Tool;

pub(super) const ANTHROPIC: ApiFormat = ApiFormat {
    url: |base| format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base)),
    headers: |key| {
        [("anthropic-version", "2023-06-01".into())]
            .into_iter()
            .chain(key.map(|key| ("x-api-key", key.into())))
            .collect()
    },
    request,
    reply,
    api: "anthropic-messages",
};

/// Its constrained decoding takes no recursive schema, and a filter is one. So the schemas are
/// shown to the model, and the host enforces them.
fn request(prompt: &CompletionRequest) -> Json {
    // All results of one turn must come back in one message.
    let mut turns: Vec<(&str, Vec<Json>)> = Vec::new();
    for (role, blocks) in
        prompt.messages.iter().map(blocks).filter(|(_, blocks)| !blocks.is_empty())
    {
        match turns.last_mut() {
            Some((last, content)) if *last == role => content.extend(blocks),
            _ => turns.push((role, blocks)),
        }
    }
    // All that comes before this mark is cached for the next turn.
    let last = turns.last_mut().and_then(|(_, blocks)| blocks.last_mut());
    last.into_iter().for_each(|block| block["cache_control"] = json!({"type": "ephemeral"}));
    let messages: Json = turns
        .into_iter()
        .map(|(role, content)| json!({"role": role, "content": content}))
        .collect();
    let mut body = json!({"model": prompt.model, "max_tokens": prompt.max_tokens, "system": prompt.system, "messages": messages});
    if let Some(temperature) = prompt.temperature {
        body["temperature"] = temperature.into();
    }
    let tool = |Tool { name, description, parameters }: &Tool| json!({"name": name, "description": description, "input_schema": parameters});
    if !prompt.tools.is_empty() {
        body["tools"] = prompt.tools.iter().map(tool).collect();
    }
    body
}

fn blocks(message: &Message) -> (&'static str, Vec<Json>) {
    let text =
        |text: &str| (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
    let call = |call: &ToolCall| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.object()});
    match message {
        Message::User(said) => ("user", text(said).into_iter().collect()),
        // Thinking blocks are signed, and must come back in place with the calls they led to.
        Message::Assistant(Completion { verbatim, .. }) if !verbatim.is_empty() => {
            ("assistant", verbatim.clone())
        }
        Message::Assistant(Completion { text: said, calls, .. }) => {
            ("assistant", text(said).into_iter().chain(calls.iter().map(call)).collect())
        }
        Message::Result { call, text, is_error } => (
            "user",
            vec![
                json!({"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": is_error}),
            ],
        ),
    }
}

fn reply(body: &Json) -> Option<Completion> {
    let blocks = body["content"].as_array()?;
    let text = |value: &Json| value.as_str().unwrap_or_default().to_string();
    let call = |block: &Json| ToolCall {
        id: text(&block["id"]),
        name: text(&block["name"]),
        arguments: block["input"].to_string(),
    };
    // It may write an empty text block, but takes none.
    let is_blank = |block: &Json| block["type"] == "text" && text(&block["text"]).trim().is_empty();
    Some(Completion {
        verbatim: blocks.iter().filter(|block| !is_blank(block)).cloned().collect(),
        text: blocks.iter().map(|block| text(&block["text"])).collect(),
        calls: blocks.iter().filter(|block| block["type"] == "tool_use").map(call).collect(),
        tokens: usage(body),
        refused: body["stop_reason"] == "refusal",
        cut_short: matches!(
            body["stop_reason"].as_str(),
            Some("max_tokens" | "model_context_window_exceeded")
        ),
    })
}
