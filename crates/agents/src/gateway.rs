//! The one way out, to a model provider or Telegram. It reaches one endpoint, adds the API key so
//! that no agent holds it, and records both directions with credentials redacted.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value as Json, json};
use spillcheck_protocol::Failure;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Uri};

use crate::AgentContext;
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

impl Endpoint {
    /// Whether a URL is fit to be logged and posted to: http or https, with no query or password.
    pub fn is_plain(url: &Uri) -> bool {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.query().is_none()
            && url.authority().is_some_and(|host| !host.as_str().contains('@'))
    }
}

pub(crate) struct Gateway {
    endpoint: Endpoint,
    client: ureq::Agent,
    log: Log,
}

/// The head of a provider's reply.
pub(crate) struct Head {
    pub status: u16,
    pub headers: HeaderMap,
}

/// Takes a reply as it arrives.
pub(crate) trait Sink {
    fn head(&mut self, head: Head) -> std::io::Result<()>;
    fn body(&mut self, part: &[u8]) -> std::io::Result<()>;
}

/// A reply that is read to its end.
#[derive(Default)]
pub(crate) struct Whole {
    pub head: Option<Head>,
    pub body: Vec<u8>,
}

impl Sink for Whole {
    fn head(&mut self, head: Head) -> std::io::Result<()> {
        self.head = Some(head);
        Ok(())
    }

    fn body(&mut self, part: &[u8]) -> std::io::Result<()> {
        self.body.extend(part);
        Ok(())
    }
}

impl Gateway {
    pub fn open(endpoint: Endpoint, seat: &AgentContext) -> Result<Self, Failure> {
        Self::logging_to(endpoint, seat.log_path("http.jsonl"))
    }

    pub fn logging_to(endpoint: Endpoint, log: PathBuf) -> Result<Self, Failure> {
        // A redirect would take the key to a host that nobody configured.
        let mut config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
        if matches!(endpoint.url.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            config = config.proxy(None);
        }
        Ok(Self { endpoint, client: config.build().into(), log: Log::open(log)? })
    }

    /// Posts JSON, and hands the reply to `sink` a line at a time, so that a stream stays one.
    /// The inner error is the network's, and may be worth another try.
    pub fn post(
        &self,
        body: &[u8],
        timeout: Duration,
        sink: &mut dyn Sink,
    ) -> Result<Result<(), String>, Failure> {
        let request = Request::post(&self.endpoint.url).header("content-type", "application/json");
        let request = self
            .endpoint
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        let request = request
            .body(body)
            .map_err(|_| Failure("the API key cannot be sent in a header".into()))?;
        self.record(
            "request",
            json!({"headers": self.redacted(request.headers()), "body": self.text(body)}),
        )?;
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
            sink.head(Head { status: parts.status.as_u16(), headers: parts.headers })?;
            let mut reader = BufReader::new(body.into_with_config().limit(MAX_BODY_BYTES).reader());
            loop {
                let start = received.len();
                if reader.read_until(b'\n', &mut received)? == 0 {
                    return Ok(());
                }
                // Some providers quote a key that they reject.
                sink.body(self.text(&received[start..]).as_bytes())?;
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
        details
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| entry[key] = value.clone());
        self.log.write(&entry)
    }

    fn redacted(&self, headers: &HeaderMap) -> Map<String, Json> {
        let is_credential = |name: &str| {
            ["auth", "key", "cookie", "secret", "session"].iter().any(|part| name.contains(part))
                || name.ends_with("token")
        };
        let entry = |(name, value): (&HeaderName, &HeaderValue)| {
            (
                name.to_string(),
                if is_credential(name.as_str()) {
                    REDACTED.into()
                } else {
                    self.text(value.as_bytes()).into()
                },
            )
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
