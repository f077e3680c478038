//! Posts JSON to an assistant's URL.

use std::time::Duration;

use serde_json::Value as Json;
use spillcheck_protocol::MAX_LINE_BYTES;
use ureq::http::{HeaderMap, Request, Uri};

use super::link::{Attempt, failed};

pub(super) const TOKEN: &str = "SPILLCHECK_ASSISTANT_TOKEN";
const FIRST_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Endpoint {
    pub url: Uri,
    pub headers: Vec<(String, String)>,
    client: ureq::Agent,
    timeout: Duration,
}

pub(super) struct Posted {
    pub headers: HeaderMap,
    pub body: String,
}

impl Endpoint {
    /// An error never quotes the URL, which may hold a key.
    pub fn new(
        url: &str,
        headers: Vec<(String, String)>,
        timeout: Duration,
    ) -> Result<Self, String> {
        let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let url = url.parse().ok().filter(is_web);
        let url: Uri = url.ok_or("the assistant's URL must begin with http:// or https://")?;
        if url.authority().is_some_and(|host| host.as_str().contains('@')) {
            return Err(format!("the assistant's URL takes no password; set {}", TOKEN));
        }
        Ok(Self { client: spillcheck_http::client(&url), url, headers, timeout })
    }

    /// A query string may hold a key.
    pub fn name(&self) -> String {
        self.url.to_string().split('?').next().unwrap_or_default().into()
    }

    pub fn is_remote(&self) -> bool {
        !self.url.host().is_some_and(spillcheck_http::is_loopback)
    }

    pub fn post(&self, body: &Json, more: &[(&str, String)]) -> Attempt<Posted> {
        let own = self.headers.iter().map(|(name, value)| (name.as_str(), value));
        let headers = own.chain(more.iter().map(|(name, value)| (*name, value)));
        let request = Request::post(&self.url).header("content-type", "application/json");
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(body.to_string());
        let request = request.map_err(|_| failed("'s headers cannot be sent as they are", ""))?;
        let request = self.client.configure_request(request).timeout_global(Some(self.timeout));
        let unanswered = |error| match error {
            ureq::Error::Timeout(_) => {
                failed(format!(" gave no reply in {:?} (--assistant-timeout)", self.timeout), "")
            }
            error if error.to_string().contains("CaUsedAsEndEntity") => failed(
                "'s certificate is marked as an authority's. Make it with `-addext basicConstraints=CA:FALSE`, or sign one with it",
                "",
            ),
            error => failed(format!(" could not be reached: {error}"), ""),
        };
        let (head, body) = self.client.run(request.build()).map_err(unanswered)?.into_parts();
        let body = body.into_with_config().limit(MAX_LINE_BYTES as u64).lossy_utf8(true);
        let body = body.read_to_string().map_err(unanswered)?;
        if head.status.is_success() {
            return Ok(Posted { headers: head.headers, body });
        }
        if head.status == 400
            && ["content_filter", "content_policy"].iter().any(|it| body.contains(it))
        {
            return Err(Box::new(format!("Refused by a content filter: {body}").into()));
        }
        let mut said = failed(format!(" replied with HTTP {}", head.status), &body);
        let asked = head.headers.get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
        let is_busy = matches!(head.status.as_u16(), 429 | 502..=504);
        said.retry_after = is_busy.then(|| asked.map_or(FIRST_PAUSE, Duration::from_secs));
        Err(said)
    }
}

impl Posted {
    /// The body as JSON: one value, or each line or event of a stream.
    pub fn values(&self) -> Vec<Json> {
        let event =
            |line: &str| serde_json::from_str(line.strip_prefix("data:").unwrap_or(line)).ok();
        match serde_json::from_str(&self.body) {
            Ok(whole) => vec![whole],
            Err(_) => self.body.lines().filter_map(event).collect(),
        }
    }
}
