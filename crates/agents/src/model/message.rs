//! A conversation, in no provider's format.

use spillcheck_protocol::Tokens;
use spillcheck_table::Value;

use crate::tools::Tool;

#[derive(Clone)]
pub(super) enum Message {
    User(String),
    Assistant(Completion),
    Result { call: ToolCall, text: String, is_error: bool },
}

#[derive(Clone)]
pub(super) struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

impl ToolCall {
    pub fn parsed(&self) -> Result<Value, String> {
        serde_json::from_str(&self.arguments)
            .map_err(|error| format!("the arguments are not valid JSON: {error}"))
    }

    /// The arguments, for formats that need an object whatever the model wrote.
    pub fn object(&self) -> serde_json::Value {
        let parsed =
            serde_json::from_str(&self.arguments).ok().filter(serde_json::Value::is_object);
        parsed.unwrap_or_else(|| serde_json::json!({"malformed": self.arguments}))
    }
}

/// What a provider is asked.
pub(super) struct CompletionRequest<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub messages: &'a [Message],
    /// Empty where the reply is to follow `reply_schema` instead.
    pub tools: &'a [Tool],
    pub reply_schema: Option<serde_json::Value>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
}

/// What it replied.
#[derive(Clone, Default)]
pub(super) struct Completion {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The reply as it came, for a provider that wants it back so. Empty if it was altered.
    pub verbatim: Vec<serde_json::Value>,
    pub tokens: Tokens,
    pub refused: bool,
    /// It ran into `max_reply_tokens`, or the end of the context.
    pub cut_short: bool,
}

/// Translates to and from one provider's API. A new one is a file, and a line in `provider.rs`.
pub(crate) struct ApiFormat {
    /// The URL to post to, given the base URL.
    pub(super) url: fn(&str) -> String,
    pub(super) headers: fn(Option<&str>) -> Vec<(&'static str, String)>,
    pub(super) request: fn(&CompletionRequest) -> serde_json::Value,
    /// `None` if the reply is not in this format.
    pub(super) reply: fn(&serde_json::Value) -> Option<Completion>,
    /// The format's name in Pi.
    pub api: &'static str,
}

/// The token counts in a reply, or in one event of a stream, under OpenAI's keys or Anthropic's.
pub(crate) fn usage(reply: &serde_json::Value) -> Tokens {
    let usage = reply.get("usage").unwrap_or(&reply["message"]["usage"]);
    let count = |key: &str| usage[key].as_u64().unwrap_or(0);
    let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    Tokens {
        input: count("prompt_tokens")
            .max(parts.into_iter().map(count).fold(0, u64::saturating_add)),
        output: count("completion_tokens").max(count("output_tokens")),
    }
}
