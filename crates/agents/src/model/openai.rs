//! OpenAI's chat completions, which Ollama, llama.cpp and vLLM also speak.

use serde_json::{Value as Json, json};

use super::message::{ApiFormat, Completion, CompletionRequest, Message, ToolCall, usage};
use crate::tools::{Tool, strict};

pub(super) const COMPATIBLE: ApiFormat = ApiFormat {
    url: |base| format!("{base}/chat/completions"),
    headers: |key| key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
    request: |prompt| request(prompt, false),
    reply,
    api: "openai-completions",
};

pub(super) const OPENAI: ApiFormat =
    ApiFormat { request: |prompt| request(prompt, true), ..COMPATIBLE };

/// OpenAI itself wants strict schemas in a form of its own, and has renamed `max_tokens`.
fn request(prompt: &CompletionRequest, is_openai: bool) -> Json {
    let schema = |schema: &Json| if is_openai { strict(schema) } else { schema.clone() };
    let system = json!({"role": "system", "content": prompt.system});
    let messages: Json = [system].into_iter().chain(prompt.messages.iter().map(message)).collect();
    let mut body = json!({"model": prompt.model, "messages": messages});
    body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] =
        prompt.settings.max_reply_tokens.into();
    if let Some(temperature) = prompt.settings.temperature {
        body["temperature"] = temperature.into();
    }
    let tool = |Tool { name, description, parameters }: &Tool| json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema(parameters), "strict": is_openai}});
    match &prompt.reply_schema {
        Some(reply) => {
            body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "call", "strict": true, "schema": schema(reply)}})
        }
        None => body["tools"] = prompt.tools.iter().map(tool).collect(),
    }
    body
}

fn message(message: &Message) -> Json {
    // Some servers parse earlier calls again, and would fail on malformed arguments.
    let call = |call: &ToolCall| json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.object().to_string()}});
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(Completion { text, calls, .. }) if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant(Completion { text, calls, .. }) => {
            json!({"role": "assistant", "content": text, "tool_calls": calls.iter().map(call).collect::<Json>()})
        }
        Message::Result { call, text, .. } => {
            json!({"role": "tool", "tool_call_id": call.id, "content": text})
        }
    }
}

fn reply(body: &Json) -> Option<Completion> {
    let choice = &body["choices"][0];
    let message = Some(&choice["message"]).filter(|message| message.is_object())?;
    let text = |value: &Json| value.as_str().unwrap_or_default().to_string();
    let call = |call: &Json| {
        let arguments = &call["function"]["arguments"];
        ToolCall {
            id: text(&call["id"]),
            name: text(&call["function"]["name"]),
            arguments: arguments.as_str().map_or_else(|| arguments.to_string(), String::from),
        }
    };
    Some(Completion {
        text: text(&message["content"]) + &text(&message["refusal"]),
        calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        verbatim: Vec::new(),
        tokens: usage(body),
        refused: !text(&message["refusal"]).is_empty()
            || choice["finish_reason"] == "content_filter",
        cut_short: choice["finish_reason"] == "length",
    })
}
