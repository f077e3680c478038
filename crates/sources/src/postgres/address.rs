//! A connection URL. Nothing here ever shows its password.

use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::{Client, Config};
use spillcheck_http::is_loopback;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{describe, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) fn is_url(given: &str) -> bool {
    given.starts_with("postgres://") || given.starts_with("postgresql://")
}

pub(super) struct Address {
    config: Config,
    tls: MakeRustlsConnect,
}

/// Splits off the parameter `key`, which the driver does not know.
pub(super) fn take_parameter(url: &str, key: &str) -> (String, Option<String>) {
    // A password may hold a `?`.
    let after = url.find('@').unwrap_or(0);
    let Some(mark) = url[after..].find('?').map(|mark| after + mark) else {
        return (url.into(), None);
    };
    let value = |pair: &str| Some(pair.strip_prefix(key)?.strip_prefix('=')?.to_string());
    let (taken, kept): (Vec<_>, Vec<_>) =
        url[mark + 1..].split('&').partition(|pair| value(pair).is_some());
    let rest = if kept.is_empty() { String::new() } else { format!("?{}", kept.join("&")) };
    let decoded =
        |text: String| percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into();
    (format!("{}{rest}", &url[..mark]), taken.last().and_then(|pair| value(pair)).map(decoded))
}

impl Address {
    pub fn new(url: &str) -> Result<Self, String> {
        let (url, mode) = take_parameter(url, "sslmode");
        let (url, roots) = take_parameter(&url, "sslrootcert");
        // The driver's own message may quote any part of the URL.
        let mut config: Config = url.parse().map_err(
            |_| "the PostgreSQL URL is not valid; its form is postgres://USER@HOST:PORT/DATABASE",
        )?;
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        if let Some(password) = variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        let (mode, verifies) = match mode.as_deref().unwrap_or("prefer") {
            "disable" => (SslMode::Disable, false),
            "prefer" | "allow" => (SslMode::Prefer, roots.is_some()),
            "require" => (SslMode::Require, roots.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => return Err("`sslmode` is disable, prefer, require or verify-full".into()),
        };
        config.ssl_mode(mode).application_name("spillcheck");
        Ok(Self { config, tls: tls::connector(verifies, roots.as_deref())? })
    }

    pub fn name(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(host)) => host.as_str(),
            _ => "",
        };
        let port = self.config.get_ports().first().map(|port| format!(":{port}"));
        let database = self.config.get_dbname().unwrap_or_default();
        format!("postgres://{host}{}/{database}", port.unwrap_or_default())
    }

    pub fn is_remote(&self) -> bool {
        let is_remote = |host: &Host| matches!(host, Host::Tcp(host) if !is_loopback(host));
        self.config.get_hosts().iter().any(is_remote)
            || self.config.get_hostaddrs().iter().any(|address| !address.is_loopback())
    }

    pub fn connect(&self) -> Result<Client, String> {
        let failed =
            |error| format!("could not connect to {}: {}", self.name(), describe(&error, false));
        self.config.connect(self.tls.clone()).map_err(failed)
    }
}
