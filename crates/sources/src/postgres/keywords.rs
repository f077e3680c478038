//! The connection keywords of libpq, their environment variables, and which can be honoured.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Support {
    /// The driver reads it.
    Driver,
    /// It is read here, or makes no difference to this client.
    Own,
    /// Only these values describe what this client does.
    Only(&'static [&'static str]),
}

use Support::{Driver, Only, Own};

const KEYWORDS: &[(&str, Option<&str>, Support)] = &[
    ("application_name", Some("PGAPPNAME"), Driver),
    ("channel_binding", Some("PGCHANNELBINDING"), Driver),
    ("client_encoding", None, Own),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT"), Driver),
    ("dbname", Some("PGDATABASE"), Driver),
    ("fallback_application_name", None, Own),
    ("gssencmode", Some("PGGSSENCMODE"), Only(&["disable", "prefer"])),
    ("host", Some("PGHOST"), Driver),
    ("hostaddr", Some("PGHOSTADDR"), Driver),
    ("keepalives", None, Driver),
    ("keepalives_count", None, Only(&[])),
    ("keepalives_idle", None, Driver),
    ("keepalives_interval", None, Driver),
    ("keepalives_retries", None, Driver),
    ("krbsrvname", None, Only(&[])),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS"), Driver),
    ("options", Some("PGOPTIONS"), Driver),
    ("passfile", Some("PGPASSFILE"), Own),
    ("password", Some("PGPASSWORD"), Driver),
    ("port", Some("PGPORT"), Driver),
    ("require_auth", Some("PGREQUIREAUTH"), Only(&[])),
    ("requirepeer", Some("PGREQUIREPEER"), Only(&[])),
    ("requiressl", Some("PGREQUIRESSL"), Only(&["0"])),
    ("service", Some("PGSERVICE"), Only(&[])),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION"), Only(&["TLSv1.3"])),
    (
        "ssl_min_protocol_version",
        Some("PGSSLMINPROTOCOLVERSION"),
        Only(&["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ),
    ("sslcert", Some("PGSSLCERT"), Own),
    ("sslcertmode", Some("PGSSLCERTMODE"), Only(&["allow"])),
    ("sslcompression", None, Own),
    ("sslcrl", Some("PGSSLCRL"), Only(&[])),
    ("sslcrldir", Some("PGSSLCRLDIR"), Only(&[])),
    ("sslkey", Some("PGSSLKEY"), Own),
    ("sslmode", Some("PGSSLMODE"), Own),
    ("sslnegotiation", Some("PGSSLNEGOTIATION"), Driver),
    ("sslpassword", None, Only(&[])),
    ("sslrootcert", Some("PGSSLROOTCERT"), Own),
    ("sslsni", Some("PGSSLSNI"), Only(&["1"])),
    ("table", None, Own),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS"), Driver),
    ("tcp_user_timeout", None, Driver),
    ("user", Some("PGUSER"), Driver),
];

pub(super) fn is_known(keyword: &str) -> bool {
    KEYWORDS.iter().any(|(known, ..)| *known == keyword)
}

pub(super) fn is_secret(keyword: &str) -> bool {
    keyword.ends_with("password")
}

/// Adds what the environment sets and `settings` do not, and refuses what cannot be honoured.
pub(super) fn complete(settings: &mut BTreeMap<String, String>) -> Result<(), String> {
    for &(keyword, variable, support) in KEYWORDS {
        let inherited =
            variable.and_then(|name| std::env::var(name).ok()).filter(|value| !value.is_empty());
        let Some(value) = settings.get(keyword).cloned().or(inherited) else { continue };
        if matches!(support, Only(values) if !values.contains(&value.as_str())) {
            let name = variable.filter(|_| !settings.contains_key(keyword)).unwrap_or(keyword);
            return Err(format!(
                "spillcheck cannot honour the PostgreSQL setting `{name}`; unset it"
            ));
        }
        settings.insert(keyword.into(), value);
    }
    Ok(())
}

/// The driver's own settings, as it reads them.
pub(super) fn for_driver(settings: &BTreeMap<String, String>) -> Result<postgres::Config, String> {
    let mut pairs = String::new();
    for (keyword, ..) in KEYWORDS.iter().filter(|(.., support)| *support == Driver) {
        let Some(value) = settings.get(*keyword) else { continue };
        let pair = format!("{keyword}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
        if pair.parse::<postgres::Config>().is_err() {
            return Err(format!(
                "the PostgreSQL setting `{keyword}` has a value that cannot be used"
            ));
        }
        pairs += &pair;
    }
    pairs.parse().map_err(|_| "the PostgreSQL settings do not go together".into())
}
