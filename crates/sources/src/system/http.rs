//! A system behind a URL: each message is one POST.

use std::sync::Arc;
use std::time::Duration;

use spillcheck_http::is_loopback;
use spillcheck_protocol::{Failure, MAX_LINE_BYTES};
use ureq::http::Uri;

use super::messages::{JsonConnection, Transport};
use crate::backend::{Backend, Connection, SystemOptions};
use crate::table_folder::TableFolder;

const TOKEN: &str = "SPILLCHECK_SYSTEM_TOKEN";

#[derive(Clone)]
pub(super) struct HttpService {
    url: Uri,
    token: Option<String>,
    client: ureq::Agent,
    timeout: Duration,
    tables: Arc<TableFolder>,
}

impl HttpService {
    pub fn new(given: &str, options: &SystemOptions) -> Result<Self, String> {
        let url = given.parse::<Uri>().ok().filter(|url| url.host().is_some());
        let url = url.ok_or("--system is not a valid URL")?;
        if url.authority().is_some_and(|host| host.as_str().contains('@')) {
            return Err(format!("--system takes no password in its URL; set {TOKEN}"));
        }
        let token = std::env::var(TOKEN).ok().filter(|token| !token.is_empty());
        let (client, timeout) = (spillcheck_http::client(&url), options.timeout);
        Ok(Self { url, token, client, timeout, tables: TableFolder::new()? })
    }
}

impl Backend for HttpService {
    /// A query string may hold a key.
    fn name(&self) -> String {
        self.url.to_string().split('?').next().unwrap_or_default().into()
    }

    fn is_remote(&self) -> bool {
        !self.url.host().is_some_and(is_loopback)
    }

    /// The service holds one table, so a second game's `load` would take the first one's away.
    fn capacity(&self) -> usize {
        1
    }

    fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        Ok(Box::new(JsonConnection::new(self.clone(), self.tables.clone())))
    }

    fn abandon(&self) {
        self.tables.remove();
    }
}

impl Transport for HttpService {
    fn exchange(&mut self, message: String) -> Result<Vec<u8>, Failure> {
        let failed = |error| match error {
            ureq::Error::Timeout(_) => {
                Failure("the system gave no reply in time (--system-timeout)".into())
            }
            error => Failure(format!("could not talk to the system: {error}")),
        };
        let request =
            self.client.post(&self.url).config().timeout_global(Some(self.timeout)).build();
        let mut request = request.header("content-type", "application/json");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let mut reply = request.send(message).map_err(failed)?;
        if !reply.status().is_success() {
            return Err(Failure(format!("the system replied with HTTP {}", reply.status())));
        }
        reply.body_mut().with_config().limit(MAX_LINE_BYTES as u64).read_to_vec().map_err(failed)
    }
}
