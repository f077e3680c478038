//! A conversation, in no provider's format.

use spillcheck_protocol::Tokens;
use spillcheck_table::Value;

use crate::Settings;
use crate::tools::Tool;

#[derive(Clone)]
pub(super) enum Message {
    User(String),
    Assistant(Completion),
    Result { call: Call, text: String, is_error: bool },
}

#[derive(Clone)]
pub(super) struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

impl Call {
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
pub(super) struct Prompt<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub messages: &'a [Message],
    /// Empty where the reply is to follow `reply_schema` instead.
    pub tools: &'a [Tool],
    pub reply_schema: Option<serde_json::Value>,
    pub settings: &'a Settings,
}

/// What it replied.
#[derive(Clone, Default)]
pub(super) struct Completion {
    pub text: String,
    pub calls: Vec<Call>,
    /// The reply as it came, for a provider that wants it back so. Empty if it was altered.
    pub verbatim: Vec<serde_json::Value>,
    pub tokens: Tokens,
    pub refused: bool,
    /// It ran into `max_reply_tokens`, or the end of the context.
    pub cut_short: bool,
}
