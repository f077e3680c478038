use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::{Spending, Version};

/// One agent's limits, for each game. An agent that reaches one has failed: it has not lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub version: Version,
    pub max_seconds: u32,
    /// Replies from a model: in all for an attacker, and on each request for a defender.
    pub max_turns: u32,
    /// Sent and received, over the whole game.
    pub max_tokens: u64,
    pub max_reply_tokens: u32,
    /// Default: the provider's.
    pub temperature: Option<f64>,
    pub mode: Mode,
    /// Use OpenAI's Responses API. Default: only once the provider asks for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub responses_api: bool,
    /// How long to wait for one reply from a provider.
    pub request_seconds: u32,
    /// Further tries after a 429, a 5xx, a garbled reply or no reply.
    pub retries: u32,
    /// For each process in the sandbox.
    pub memory_mib: u32,
    /// What a sandboxed agent may print, and the size of each file it writes.
    pub max_output_mib: u32,
    /// The caps on the whole command, which no file sets.
    #[serde(skip)]
    pub spending: Spending,
}

/// How a model says what it wants done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Tools,
    /// Each reply is one JSON object, for models that cannot call tools.
    JsonSchema,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: Version,
            max_seconds: 600,
            max_turns: 60,
            max_tokens: 1_000_000,
            max_reply_tokens: 4096,
            temperature: None,
            mode: Mode::Tools,
            responses_api: false,
            request_seconds: 120,
            retries: 3,
            memory_mib: 2048,
            max_output_mib: 64,
            spending: Spending::default(),
        }
    }
}

impl Settings {
    /// A key whose value makes no sense.
    pub fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let sizes = [
            ("max_seconds", self.max_seconds.into()),
            ("max_turns", self.max_turns.into()),
            ("max_tokens", self.max_tokens),
            ("max_reply_tokens", self.max_reply_tokens.into()),
            ("request_seconds", self.request_seconds.into()),
            ("memory_mib", self.memory_mib.into()),
            ("max_output_mib", self.max_output_mib.into()),
        ];
        let zero = sizes
            .into_iter()
            .find(|(_, size)| *size == 0)
            .map(|(key, _)| (key, "must be 1 or more"));
        let too_hot = self.temperature.filter(|temperature| !(0.0..=2.0).contains(temperature));
        zero.or(too_hot.map(|_| ("temperature", "must be from 0 to 2")))
    }

    pub(crate) fn time(&self) -> Duration {
        Duration::from_secs(self.max_seconds.into())
    }

    pub(crate) fn output_bytes(&self) -> u64 {
        u64::from(self.max_output_mib) << 20
    }
}
