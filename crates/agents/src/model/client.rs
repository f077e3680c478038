//! One completion, with bounded retries that the owner is told of.

use std::time::{Duration, Instant};

use serde_json::Value as Json;
use spillcheck_protocol::Failure;

use super::message::Completion;
use super::provider::Wire;
use crate::AgentContext;
use crate::gateway::{Gateway, Head, Whole};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A failure names the status and the log, never the provider's words, which may quote real rows.
pub(super) fn complete(
    gateway: &Gateway,
    wire: &Wire,
    body: &Json,
    seat: &AgentContext,
    deadline: Instant,
) -> Result<Completion, Failure> {
    let (settings, body) = (seat.settings, body.to_string());
    let left = || deadline.saturating_duration_since(Instant::now());
    let give_up = |cause: &str| Failure(format!("{cause}; see audit/{}.http.jsonl", seat.label));
    let mut retries = 0;
    loop {
        if left().is_zero() {
            return Err(give_up(&format!(
                "the model took more than {} s (`max_seconds`)",
                settings.max_seconds
            )));
        }
        let mut reply = Whole::default();
        let sent = gateway.post(
            body.as_bytes(),
            left().min(Duration::from_secs(settings.request_seconds.into())),
            &mut reply,
        )?;
        let cause = match sent.map(|()| reply.head.as_ref().map_or(0, |head| head.status)) {
            Err(_) if left().is_zero() => continue,
            Err(error) => format!("the provider did not answer ({error})"),
            Ok(200..300) => {
                match serde_json::from_slice(&reply.body).ok().and_then(|body| (wire.reply)(&body))
                {
                    Some(completion) => return Ok(completion),
                    None => "the provider's reply is not a completion".into(),
                }
            }
            Ok(status @ (408 | 409 | 429 | 500..)) => format!("the provider answered {status}"),
            Ok(status) => return Err(give_up(&format!("the provider answered {status}"))),
        };
        let backoff = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(retries)).min(LONGEST_PAUSE);
        let pause = reply.head.as_ref().and_then(retry_after).unwrap_or(backoff);
        if retries == settings.retries {
            return Err(give_up(&format!("{cause}, after {retries} retries")));
        }
        if pause >= left() {
            return Err(give_up(&format!(
                "{cause}, and the wait before a retry would pass `max_seconds`"
            )));
        }
        retries += 1;
        (seat.warn)(&format!(
            "{}: {cause}; retry {retries} of {} in {:.1} s",
            seat.label,
            settings.retries,
            pause.as_secs_f64()
        ));
        std::thread::sleep(pause);
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn retry_after(head: &Head) -> Option<Duration> {
    let value = head.headers.get("retry-after")?.to_str().ok()?.trim();
    let until = || {
        Some(
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(value)
                .ok()?
                .duration_since(jiff::Timestamp::now())
                .as_secs_f64(),
        )
    };
    Duration::try_from_secs_f64(value.parse().ok().or_else(until)?.max(0.0)).ok()
}
