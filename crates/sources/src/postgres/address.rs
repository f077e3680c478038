//! Where a server is, and how to log in, by the rules of `psql`. Nothing here shows a password.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use postgres::config::Host;
use postgres::{Client, Config};
use spillcheck_http::is_loopback;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::connection_string::ConnectionString;
use super::{describe, keywords, password_file, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct Address {
    config: Config,
    tls: MakeRustlsConnect,
    /// Why the password file was not used. It matters only if the server wants a password.
    unused_passwords: Option<String>,
}

fn stored_password(settings: &BTreeMap<String, String>) -> Result<Option<String>, String> {
    let default = || Some(std::env::home_dir()?.join(".pgpass"));
    let Some(file) = settings.get("passfile").map(PathBuf::from).or_else(default) else {
        return Ok(None);
    };
    let first = |keyword: &str| settings.get(keyword).and_then(|list| list.split(',').next());
    let host = first("host").or(first("hostaddr")).filter(|host| !host.starts_with('/'));
    let user =
        settings.get("user").cloned().or_else(|| std::env::var("USER").ok()).unwrap_or_default();
    let database = settings.get("dbname").unwrap_or(&user);
    password_file::look_up(
        &file,
        [host.unwrap_or("localhost"), first("port").unwrap_or("5432"), database, &user],
    )
}

impl Address {
    pub fn new(given: &str) -> Result<Self, String> {
        let mut settings = ConnectionString::parse(given)?.settings;
        keywords::complete(&mut settings)?;
        if !settings.contains_key("host") && !settings.contains_key("hostaddr") {
            return Err(
                "name the PostgreSQL server, or its socket's folder, with `host` or PGHOST".into(),
            );
        }
        let (mut config, mut unused_passwords) = (keywords::for_driver(&settings)?, None);
        if config.get_password().is_none() {
            match stored_password(&settings) {
                Ok(Some(password)) => _ = config.password(password),
                Ok(None) => {}
                Err(cause) => unused_passwords = Some(cause),
            }
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("spillcheck");
        }
        let (mode, tls) = tls::connector(&settings)?;
        config.ssl_mode(mode);
        Ok(Self { config, tls, unused_passwords })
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
        let failed = |error| {
            let hint = self.unused_passwords.as_ref().map(|cause| format!("; {cause}"));
            let cause = describe(&error, false) + &hint.unwrap_or_default();
            format!("could not connect to {}: {cause}", self.name())
        };
        self.config.connect(self.tls.clone()).map_err(failed)
    }
}
