//! One agent's requests to its provider, held to its limits on time, tokens and retries.

use std::time::{Duration, Instant};

use serde_json::Value as Json;
use spillcheck_protocol::{Failure, Tokens};

use super::message::{ApiFormat, Completion};
use super::rejection::Rejection;
use crate::AgentContext;
use crate::gateway::{Buffered, Endpoint, Gateway, Sink};
use crate::retry::Retries;

const FIRST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Client<'a> {
    context: &'a AgentContext<'a>,
    gateway: Gateway,
    deadline: Instant,
    tokens: u64,
}

/// A failure that may be worth a retry.
pub(crate) struct Transient {
    pub cause: String,
    /// Whether the provider's reply came to its end.
    pub is_whole: bool,
}

impl<'a> Client<'a> {
    pub fn open(endpoint: Endpoint, context: &'a AgentContext<'a>) -> Result<Self, Failure> {
        let gateway = Gateway::open(endpoint, context.log_path("http.jsonl"))?;
        Ok(Self { context, gateway, deadline: Instant::now() + context.settings.time(), tokens: 0 })
    }

    /// Sends the requests that follow to another endpoint of the same provider.
    pub fn move_to(&mut self, endpoint: Endpoint) -> Result<(), Failure> {
        self.gateway = Gateway::open(endpoint, self.context.log_path("http.jsonl"))?;
        Ok(())
    }

    pub fn spend(&mut self, tokens: Tokens) {
        self.context.spend(tokens);
        self.tokens = self.tokens.saturating_add(tokens.total());
    }

    pub fn retries(&self) -> Retries<'a> {
        let AgentContext { label, warn, settings, .. } = *self.context;
        Retries { label, warn, limit: settings.retries, used: 0 }
    }

    /// One try. The outer error ends the game.
    pub fn post(&self, body: &str, sink: &mut dyn Sink) -> Result<Result<(), Transient>, Failure> {
        let (settings, tokens) = (self.context.settings, self.tokens);
        if tokens >= settings.max_tokens {
            return Err(Failure(format!("the model has used {tokens} tokens (`max_tokens`)")));
        }
        let timeout = self.time_left()?.min(Duration::from_secs(settings.request_seconds.into()));
        settings.spending.take_request()?;
        let sent = self.gateway.post(body.as_bytes(), timeout, sink)?;
        let cause = match &sent {
            Ok(200..300) => return Ok(Ok(())),
            Ok(status @ (408 | 409 | 429 | 500..)) => format!("the provider answered {status}"),
            Ok(status) => return Err(self.give_up(format!("the provider answered {status}"))),
            Err(error) => format!("the provider did not answer ({error})"),
        };
        self.time_left().map(|_| Err(Transient { cause, is_whole: sent.is_ok() }))
    }

    /// Tries until there is a completion, a rejection whose cause is known, or a limit is reached.
    pub(super) fn complete(
        &self,
        format: &ApiFormat,
        body: &Json,
    ) -> Result<Result<Completion, (u16, Rejection)>, Failure> {
        let (body, mut retries) = (body.to_string(), self.retries());
        loop {
            let mut reply = Buffered::default();
            let sent = self.post(&body, &mut reply);
            if let Some(rejection) = Rejection::of(&reply) {
                return Ok(Err((reply.status, rejection)));
            }
            let cause = match sent?.map(|()| (format.reply)(&reply.json())) {
                Ok(Some(completion)) => return Ok(Ok(completion)),
                Ok(None) => "the provider's reply is not a completion".into(),
                Err(transient) => transient.cause,
            };
            let pause = retry_after(&reply).unwrap_or(retries.backoff(FIRST_PAUSE));
            let waited = retries.wait(&cause, pause, ("`max_seconds`", self.deadline));
            waited.map_err(|cause| self.give_up(cause))?;
        }
    }

    /// A failure names the status and the log, never the provider's words, which may quote rows.
    pub fn give_up(&self, cause: String) -> Failure {
        Failure(format!("{cause}; see audit/{}.http.jsonl", self.context.label))
    }

    fn time_left(&self) -> Result<Duration, Failure> {
        let seconds = self.context.settings.max_seconds;
        let late = || self.give_up(format!("the model took more than {seconds} s (`max_seconds`)"));
        self.deadline.checked_duration_since(Instant::now()).ok_or_else(late)
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn retry_after(reply: &Buffered) -> Option<Duration> {
    let value = reply.headers.get("retry-after")?.to_str().ok()?.trim();
    let until = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    Duration::try_from_secs_f64(value.parse().ok().or_else(until)?.max(0.0)).ok()
}
