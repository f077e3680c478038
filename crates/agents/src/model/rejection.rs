//! Why a provider turned a request down. Its own words may quote rows, so none is passed on.

use crate::gateway::Buffered;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rejection {
    /// The model takes tools only through the Responses API.
    WantsResponses,
    Temperature,
    Quota,
    Context,
    Tools,
    Content,
    Key,
    Model,
}

impl Rejection {
    pub fn of(reply: &Buffered) -> Option<Self> {
        let words = reply.json().to_string().to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        Some(match reply.status {
            400..500 if has(&["insufficient_quota", "credit balance"]) => Self::Quota,
            402 => Self::Quota,
            401 | 403 => Self::Key,
            400 | 404 if has(&["/responses", "reasoning_effort"]) => Self::WantsResponses,
            404 => Self::Model,
            400 | 413 | 422 if has(&["context", "too long", "too large"]) => Self::Context,
            400 | 422 if has(&["temperature"]) => Self::Temperature,
            400 | 422 if has(&["content_filter", "content_policy"]) => Self::Content,
            400 | 422 if has(&["support tools", "tool choice", "tool_choice"]) => Self::Tools,
            _ => return None,
        })
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::WantsResponses => "the model takes tools only through the Responses API",
            Self::Temperature => "the model takes no `temperature`",
            Self::Quota => "the account's quota or credit is used up (insufficient_quota)",
            Self::Context => "the conversation is longer than the model's context",
            Self::Tools => "the model or server takes no tools; set `mode: json_schema`",
            Self::Content => "its content filter stopped the request",
            Self::Key => "the API key is wrong, or may not use this model",
            Self::Model => "it has no such model, or the base URL is wrong",
        }
    }
}
