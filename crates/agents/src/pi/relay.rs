//! Carries Pi's model requests through the gateway, and holds them to the seat's limits. Tokens
//! are counted from the provider's stream, never from what Pi says.

use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json, json};
use spillcheck_protocol::{Failure, Tokens};

use crate::AgentContext;
use crate::gateway::{Gateway, Head, Sink};
use crate::model::Model;
use crate::sandbox::Process;
use crate::tools::Tool;

pub(super) struct Relay<'a> {
    model: &'a Model,
    seat: &'a AgentContext<'a>,
    tools: &'a [Tool],
    gateway: Gateway,
    path: String,
    deadline: Instant,
    turns: u32,
    tokens: u64,
    retries: u32,
}

impl<'a> Relay<'a> {
    pub fn open(
        model: &'a Model,
        seat: &'a AgentContext<'a>,
        tools: &'a [Tool],
    ) -> Result<Self, Failure> {
        let endpoint = model.endpoint().map_err(Failure)?;
        Ok(Self {
            path: endpoint.url.path().into(),
            gateway: Gateway::open(endpoint, seat)?,
            deadline: Instant::now() + seat.settings.time(),
            model,
            seat,
            tools,
            turns: 0,
            tokens: 0,
            retries: 0,
        })
    }

    pub fn post(
        &mut self,
        path: &str,
        body: Map<String, Json>,
        pi: &mut Process,
    ) -> Result<(), Failure> {
        let settings = self.seat.settings;
        let route = path.split('?').next().filter(|route| route.len() > 1);
        if !route.is_some_and(|route| self.path.ends_with(route)) {
            return Err(Failure("Pi asked for a path other than the model's endpoint".into()));
        }
        if self.turns >= settings.max_turns {
            return Err(Failure(format!(
                "the model made no guess in {} turns (`max_turns`)",
                self.turns
            )));
        }
        if self.tokens >= settings.max_tokens {
            return Err(Failure(format!(
                "the model has used {} tokens (`max_tokens`)",
                self.tokens
            )));
        }
        let left = self.deadline.saturating_duration_since(Instant::now());
        let patience = left.min(Duration::from_secs(settings.request_seconds.into()));
        let mut stream = Stream { pi, status: 0, tokens: Tokens::default() };
        let sent = self.gateway.post(self.settled(body).as_bytes(), patience, &mut stream)?;
        self.seat.spend(stream.tokens);
        self.tokens = self.tokens.saturating_add(stream.tokens.total());
        match (&sent, stream.status) {
            (Err(error), _) => {
                self.allow_retry(&format!("the provider did not answer ({error})"))?
            }
            (_, 200..300) => (self.turns, self.retries) = (self.turns + 1, 0),
            (_, status @ (408 | 409 | 429 | 500..)) => {
                self.allow_retry(&format!("the provider answered {status}"))?
            }
            (_, status) => return Err(self.give_up(&format!("the provider answered {status}"))),
        }
        stream.pi.send(&json!({"type": "end", "is_whole": sent.is_ok()}));
        Ok(())
    }

    /// The request, with what is the host's to decide: the model, the temperature and the schemas.
    fn settled(&self, mut body: Map<String, Json>) -> String {
        body.insert("model".into(), json!(self.model.name));
        body.extend(self.seat.settings.temperature.map(|heat| ("temperature".into(), json!(heat))));
        for offered in body.get_mut("tools").and_then(Json::as_array_mut).into_iter().flatten() {
            for Tool { name, parameters, .. } in self.tools {
                if offered["function"]["name"] == *name {
                    offered["function"]["parameters"] = parameters.clone();
                } else if offered["name"] == *name {
                    offered["input_schema"] = parameters.clone();
                }
            }
        }
        Json::Object(body).to_string()
    }

    /// Pi does the waiting and asks again; the host only counts.
    fn allow_retry(&mut self, cause: &str) -> Result<(), Failure> {
        let AgentContext { settings, label, warn, .. } = self.seat;
        if Instant::now() >= self.deadline {
            return Err(self.give_up(&format!(
                "the model took more than {} s (`max_seconds`)",
                settings.max_seconds
            )));
        }
        if self.retries == settings.retries {
            return Err(self.give_up(&format!("{cause}, after {} retries", self.retries)));
        }
        self.retries += 1;
        warn(&format!("{label}: {cause}; retry {} of {}", self.retries, settings.retries));
        Ok(())
    }

    fn give_up(&self, cause: &str) -> Failure {
        Failure(format!("{cause}; see audit/{}.http.jsonl", self.seat.label))
    }
}

struct Stream<'a> {
    pi: &'a mut Process,
    status: u16,
    tokens: Tokens,
}

impl Sink for Stream<'_> {
    fn head(&mut self, Head { status, headers }: Head) -> std::io::Result<()> {
        let header = |name: &str| Some((name.into(), json!(headers.get(name)?.to_str().ok()?)));
        let headers: Map<_, _> =
            ["content-type", "retry-after"].into_iter().filter_map(header).collect();
        self.status = status;
        self.pi.send(&json!({"type": "head", "status": status, "headers": headers}));
        Ok(())
    }

    fn body(&mut self, part: &[u8]) -> std::io::Result<()> {
        let text = String::from_utf8_lossy(part);
        let events =
            text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
        for Tokens { input, output } in events.map(|event| usage(&event)) {
            // Providers report running totals.
            self.tokens = Tokens {
                input: self.tokens.input.max(input),
                output: self.tokens.output.max(output),
            };
        }
        self.pi.send(&json!({"type": "body", "text": text}));
        Ok(())
    }
}

/// The counts in one event of OpenAI's stream or Anthropic's.
fn usage(event: &Json) -> Tokens {
    let usage = event.get("usage").unwrap_or(&event["message"]["usage"]);
    let total = |keys: &[&str]| {
        keys.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add)
    };
    let anthropic =
        total(&["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]);
    Tokens {
        input: total(&["prompt_tokens"]).max(anthropic),
        output: total(&["completion_tokens"]).max(total(&["output_tokens"])),
    }
}
