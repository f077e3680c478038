//! OpenAI's Responses API, which its reasoning models need for tools. Nothing is stored at the
//! provider, so each request carries the model's earlier reasoning back, encrypted.

use serde_json::{Value as Json, json};

use super::message::{ApiFormat, Completion, CompletionRequest, Message, ToolCall, usage};
use super::openai::COMPATIBLE;
use crate::tools::{Tool, strict};

pub(super) const RESPONSES: ApiFormat = ApiFormat {
    url: |base| format!("{base}/responses"),
    request,
    reply,
    api: "openai-responses",
    ..COMPATIBLE
};

fn request(prompt: &CompletionRequest) -> Json {
    let mut body = json!({
        "model": prompt.model,
        "instructions": prompt.system,
        "input": prompt.messages.iter().flat_map(items).collect::<Json>(),
        "max_output_tokens": prompt.max_tokens,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if let Some(temperature) = prompt.temperature {
        body["temperature"] = temperature.into();
    }
    let tool = |Tool { name, description, parameters }: &Tool| json!({"type": "function", "name": name, "description": description, "parameters": strict(parameters), "strict": true});
    match &prompt.reply_schema {
        Some(reply) => {
            body["text"] = json!({"format": {"type": "json_schema", "name": "call", "strict": true, "schema": strict(reply)}})
        }
        None => body["tools"] = prompt.tools.iter().map(tool).collect(),
    }
    body
}

fn items(message: &Message) -> Vec<Json> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(Completion { verbatim, .. }) if !verbatim.is_empty() => verbatim.clone(),
        Message::Assistant(Completion { text, .. }) => {
            vec![json!({"role": "assistant", "content": text})]
        }
        Message::Result { call, text, .. } => {
            vec![json!({"type": "function_call_output", "call_id": call.id, "output": text})]
        }
    }
}

fn reply(body: &Json) -> Option<Completion> {
    let output = body["output"].as_array().filter(|_| body["status"] != "failed")?;
    let text = |value: &Json| value.as_str().unwrap_or_default().to_string();
    let messages = output.iter().filter(|item| item["type"] == "message");
    let parts: Vec<_> = messages.filter_map(|item| item["content"].as_array()).flatten().collect();
    let call = |item: &Json| ToolCall {
        id: text(&item["call_id"]),
        name: text(&item["name"]),
        arguments: text(&item["arguments"]),
    };
    let reason = &body["incomplete_details"]["reason"];
    Some(Completion {
        text: parts.iter().map(|part| text(&part["text"]) + &text(&part["refusal"])).collect(),
        calls: output.iter().filter(|item| item["type"] == "function_call").map(call).collect(),
        verbatim: output.clone(),
        tokens: usage(body),
        refused: reason == "content_filter" || parts.iter().any(|part| part["type"] == "refusal"),
        cut_short: reason == "max_output_tokens",
    })
}
