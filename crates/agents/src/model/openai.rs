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

pub(super) const AZURE: ApiFormat = ApiFormat {
    headers: |key| key.map(|key| ("api-key", key.into())).into_iter().collect(),
    ..OPENAI
};

/// OpenAI itself wants strict schemas in a form of its own, and has renamed `max_tokens`.
fn request(prompt: &CompletionRequest, is_openai: bool) -> Json {
    let schema = |schema: &Json| if is_openai { strict(schema) } else { schema.clone() };
    let system = json!({"role": "system", "content": prompt.system});
    let messages: Json = [system].into_iter().chain(prompt.messages.iter().map(message)).collect();
    let mut body = json!({"model": prompt.model, "messages": messages});
    body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = prompt.max_tokens.into();
    if let Some(temperature) = prompt.temperature {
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
    let call = |own: Option<&Json>, call: &ToolCall| {
        let mut whole = own.filter(|it| it["function"].is_object()).cloned().unwrap_or_default();
        let is_sound =
            whole["function"]["arguments"].is_string() && call.object().get("malformed").is_none();
        if !is_sound {
            whole["function"] = json!({"name": call.name, "arguments": call.object().to_string()});
        }
        (whole["id"], whole["type"]) = (json!(call.id), json!("function"));
        whole
    };
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        // Reasoning and signatures must come back as they came, whatever their keys.
        Message::Assistant(Completion { text, calls, verbatim, .. }) => {
            let blank = || json!({"role": "assistant", "content": text});
            let mut whole = verbatim.first().cloned().unwrap_or_else(blank);
            let own = whole.as_object_mut().and_then(|it| it.shift_remove("tool_calls"));
            let mended = |(at, own_call): (usize, &ToolCall)| {
                call(own.as_ref().and_then(|it| it.get(at)), own_call)
            };
            match calls.is_empty() {
                true => whole["content"] = json!(text),
                false => whole["tool_calls"] = calls.iter().enumerate().map(mended).collect(),
            }
            whole["role"] = json!("assistant");
            whole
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
        verbatim: vec![message.clone()],
        tokens: usage(body),
        refused: !text(&message["refusal"]).is_empty()
            || choice["finish_reason"] == "content_filter",
        cut_short: choice["finish_reason"] == "length",
    })
}
