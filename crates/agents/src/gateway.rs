//! The one way out, to a model provider or Telegram. It reaches one endpoint, adds the API key so
//! that no agent holds it, and records both directions with credentials redacted.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value as Json, json};
use spillcheck_protocol::Failure;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Uri};

use crate::body_delta::BodyDelta;
use crate::jsonl::{Log, now};

const REDACTED: &str = "[REDACTED]";
const MAX_BODY_BYTES: u64 = 32 << 20;

/// The only URL that an agent's traffic may go to.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub url: Uri,
    /// Sent with every request.
    pub headers: Vec<(&'static str, String)>,
    pub key: Option<String>,
}

/// A URL that is fit to be logged and posted to. An error names only the variable it came from.
pub(crate) fn plain_url(url: &str, variable: &str) -> Result<Uri, String> {
    let is_plain = |url: &Uri| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.query().is_none_or(|it| it.starts_with("api-version=") && !it.contains('&'))
            && url.authority().is_some_and(|host| !host.as_str().contains('@'))
    };
    let url = url.parse().ok().filter(is_plain);
    url.ok_or(format!("{variable} must be an http or https URL with no query and no password; only `?api-version=` may follow it"))
}

/// An environment variable, trimmed. A blank one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_string()).filter(|value| !value.is_empty())
}

pub(crate) struct Gateway {
    endpoint: Endpoint,
    client: ureq::Agent,
    log: Log,
    last_body: Mutex<String>,
}

/// Takes a reply as it arrives.
pub(crate) trait Sink {
    fn head(&mut self, status: u16, headers: HeaderMap);
    fn body(&mut self, part: &str);
}

/// A reply that is read to its end.
#[derive(Default)]
pub(crate) struct Buffered {
    pub status: u16,
    pub headers: HeaderMap,
    body: String,
}

impl Buffered {
    /// Null if the body is not JSON.
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

impl Sink for Buffered {
    fn head(&mut self, status: u16, headers: HeaderMap) {
        (self.status, self.headers) = (status, headers);
    }

    fn body(&mut self, part: &str) {
        self.body += part;
    }
}

impl Gateway {
    pub fn open(endpoint: Endpoint, log: PathBuf) -> Result<Self, Failure> {
        let client = spillcheck_http::client(&endpoint.url);
        Ok(Self { endpoint, client, log: Log::open(log)?, last_body: Mutex::default() })
    }

    /// Posts JSON, and hands the reply to `sink` a line at a time, so that a stream stays one.
    /// It returns the status. The inner error is the network's, and may be worth another try.
    pub fn post(
        &self,
        body: &[u8],
        timeout: Duration,
        sink: &mut dyn Sink,
    ) -> Result<Result<u16, String>, Failure> {
        let mut request =
            Request::post(&self.endpoint.url).header("content-type", "application/json");
        for (name, value) in &self.endpoint.headers {
            request = request.header(*name, value);
        }
        let request = request
            .body(body)
            .map_err(|_| Failure("the API key cannot be sent in a header".into()))?;
        let (mut entry, body) =
            (json!({"headers": self.redacted(request.headers())}), self.text(body));
        let mut last = self.last_body.lock().unwrap_or_else(PoisonError::into_inner);
        match BodyDelta::between(&last, &body) {
            Some(delta) => entry["body_delta"] = json!(delta),
            None => entry["body"] = json!(body),
        }
        self.record("request", entry)?;
        *last = body;
        drop(last);
        let request = self.client.configure_request(request).timeout_global(Some(timeout)).build();
        let (mut entry, mut received) = (json!({"status": null}), Vec::new());
        let passed = self.client.run(request).map_err(ureq::Error::into_io).and_then(|response| {
            let (mut parts, body) = response.into_parts();
            entry =
                json!({"status": parts.status.as_u16(), "headers": self.redacted(&parts.headers)});
            for value in parts.headers.values_mut() {
                if self.text(value.as_bytes()).contains(REDACTED) {
                    *value = HeaderValue::from_static(REDACTED);
                }
            }
            sink.head(parts.status.as_u16(), parts.headers);
            let mut reader = BufReader::new(body.into_with_config().limit(MAX_BODY_BYTES).reader());
            loop {
                let start = received.len();
                if reader.read_until(b'\n', &mut received)? == 0 {
                    return Ok(parts.status.as_u16());
                }
                // Some providers quote a key that they reject.
                sink.body(&self.text(&received[start..]));
            }
        });
        let passed = passed.map_err(|error| self.text(error.to_string().as_bytes()));
        entry["body"] = self.text(&received).into();
        passed.as_ref().err().into_iter().for_each(|error| entry["error"] = json!(error));
        self.record("response", entry).map(|()| passed)
    }

    fn record(&self, phase: &str, details: Json) -> Result<(), Failure> {
        let url = &self.endpoint.url;
        let mut entry = json!({"time": now(), "phase": phase, "hostname": url.host(), "method": "POST", "url": self.text(url.to_string().as_bytes())});
        for (key, value) in details.as_object().into_iter().flatten() {
            entry[key] = value.clone();
        }
        self.log.write(&entry)
    }

    fn redacted(&self, headers: &HeaderMap) -> Map<String, Json> {
        let is_credential = |name: &str| {
            ["auth", "key", "cookie", "secret", "session"].iter().any(|part| name.contains(part))
                || name.ends_with("token")
        };
        let entry = |(name, value): (&HeaderName, &HeaderValue)| {
            let shown = (!is_credential(name.as_str())).then(|| self.text(value.as_bytes()));
            (name.to_string(), shown.unwrap_or(REDACTED.into()).into())
        };
        headers.iter().map(entry).collect()
    }

    /// `bytes` as text, without the key. A key of a few letters is a placeholder for a local
    /// server, and replacing it would garble replies.
    fn text(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        match self.endpoint.key.as_ref().filter(|key| key.len() >= 8) {
            // Some JSON writers escape slashes.
            Some(key) => text.replace(key, REDACTED).replace(&key.replace('/', "\\/"), REDACTED),
            None => text.into(),
        }
    }
}
