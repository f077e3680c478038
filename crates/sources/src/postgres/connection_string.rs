//! A connection string, as a URL or as `keyword=value` pairs. It is split here, because the driver
//! knows only some keywords; the driver reads the hosts and the values. No message quotes it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use postgres::Config;
use postgres::config::Host;

use super::keywords;

const SCHEMES: [&str; 2] = ["postgres://", "postgresql://"];
const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'&').add(b'=').add(b'?').add(b'@');

const INVALID: &str = "the PostgreSQL connection string is not valid; its form is \
    postgres://USER@HOST:PORT/DATABASE?KEYWORD=VALUE, or `host=HOST dbname=DATABASE`";

pub(super) struct ConnectionString {
    pub settings: BTreeMap<String, String>,
    /// The same as a URL with no password.
    pub shown: String,
}

/// A lone `keyword=value` is more likely the name of a folder.
pub(crate) fn is_connection_string(given: &str) -> bool {
    let has_pairs = given.split_once('=').is_some_and(|(keyword, rest)| {
        keywords::is_known(keyword.trim())
            && rest.contains(char::is_whitespace)
            && rest.contains('=')
    });
    has_pairs || SCHEMES.iter().any(|scheme| given.starts_with(scheme))
}

impl ConnectionString {
    pub fn parse(given: &str) -> Result<Self, String> {
        let url = SCHEMES.iter().find_map(|scheme| Some((scheme, given.strip_prefix(scheme)?)));
        let parsed = match url {
            Some((scheme, rest)) => Self::of_url(scheme, rest),
            None => Self::of_pairs(given),
        };
        // A wrong separator leaves the password inside another setting.
        let is_sound = |parsed: &Self| {
            parsed.settings.keys().all(|keyword| keywords::is_known(keyword))
                && !decoded(&parsed.shown).to_lowercase().contains("password=")
        };
        let mut parsed = parsed.filter(is_sound).ok_or(INVALID)?;
        parsed.settings.retain(|_, value| !value.is_empty());
        Ok(parsed)
    }

    fn of_url(scheme: &str, rest: &str) -> Option<Self> {
        // A password may hold `?` and `@` unescaped, and a parameter's value may hold `@`.
        let opens_query = |&at: &usize| {
            rest[at..].find(['=', '@']).is_some_and(|next| rest[at + next..].starts_with('='))
        };
        let mark = rest.match_indices('?').map(|(at, _)| at).find(opens_query);
        let (head, query) = mark.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
        if head.to_lowercase().contains("password=") {
            return None;
        }
        let (credentials, place) = head.rsplit_once('@').unwrap_or(("", head));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));

        let config: Config = format!("{scheme}{place}").parse().ok()?;
        let host = |host: &Host| match host {
            Host::Tcp(name) => name.clone(),
            Host::Unix(folder) => folder.display().to_string(),
        };
        // The driver fills in 5432, which would hide PGPORT.
        let has_port = |host: &str| host.rsplit(']').next().is_some_and(|end| end.contains(':'));
        let has_ports = place.split('/').next()?.split(',').any(has_port);
        let ports = config.get_ports().iter().filter(|_| has_ports).map(u16::to_string);
        let in_head = [
            ("user", decoded(user)),
            ("password", decoded(password)),
            ("host", Vec::from_iter(config.get_hosts().iter().map(host)).join(",")),
            ("port", Vec::from_iter(ports).join(",")),
            ("dbname", config.get_dbname().unwrap_or_default().into()),
        ];
        let mut settings: BTreeMap<_, _> =
            in_head.map(|(keyword, value)| (keyword.into(), value)).into();
        let mut kept = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (keyword, value) = pair.split_once('=')?;
            kept.extend((!keywords::is_secret(&decoded(keyword))).then_some(pair));
            settings.insert(decoded(keyword), decoded(value));
        }
        let at = if user.is_empty() { "" } else { "@" };
        let mark = if kept.is_empty() { "" } else { "?" };
        Some(Self { settings, shown: format!("{scheme}{user}{at}{place}{mark}{}", kept.join("&")) })
    }

    fn of_pairs(given: &str) -> Option<Self> {
        let (mut settings, mut rest) = (BTreeMap::new(), given.trim());
        while !rest.is_empty() {
            let (keyword, after) = rest.split_once('=')?;
            let (value, after) = first_value(after.trim_start())?;
            settings.insert(keyword.trim().to_string(), value);
            rest = after.trim_start();
        }
        let shown = settings.iter().filter(|(keyword, _)| !keywords::is_secret(keyword));
        let shown = shown
            .map(|(keyword, value)| format!("{keyword}={}", utf8_percent_encode(value, RESERVED)));
        Some(Self { shown: format!("postgres:///?{}", Vec::from_iter(shown).join("&")), settings })
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// A value, bare or in single quotes, and what follows it. A backslash escapes in both.
fn first_value(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('\'');
    let (mut characters, mut value) = (inside.unwrap_or(text).chars(), String::new());
    loop {
        match (characters.next(), inside.is_some()) {
            (None, true) => return None,
            (None, false) | (Some('\''), true) => break,
            (Some(blank), false) if blank.is_whitespace() => break,
            (Some('\\'), _) => value.extend(characters.next()),
            (Some(other), _) => value.push(other),
        }
    }
    Some((value, characters.as_str()))
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_form_gives_the_same_settings() {
        let wanted =
            [("dbname", "hr"), ("host", "db"), ("password", "p@s/s?w"), ("user", "me@corp")];
        for given in [
            "postgres://me@corp:p@s/s?w@db/hr",
            "postgresql://me%40corp:p%40s%2Fs%3Fw@db/hr",
            "postgres://db/hr?user=me@corp&password=p@s/s?w",
            "postgres://other/old?host=db&dbname=hr&user=me@corp&password=p@s/s?w",
            r"host=db dbname = 'hr'  user=me@corp password='p@s\/s?w'",
        ] {
            let parsed = ConnectionString::parse(given).unwrap();
            assert!(parsed.settings.iter().map(|(a, b)| (&**a, &**b)).eq(wanted), "{given}");
            let mut again = ConnectionString::parse(&parsed.shown).unwrap().settings;
            assert_eq!(again.insert("password".into(), "p@s/s?w".into()), None);
            assert_eq!(again, parsed.settings);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_part_of_a_password_is_shown(
            before in "[a1@:/?&=%#' \\\\é]{0,4}",
            after in "[a1@:/?&=%#' \\\\é]{0,4}",
            form in prop::sample::select(&[
                "postgres://me:{}@db:5432/hr?table=t",
                "postgres://db/hr?user=me@corp&password={}",
                "postgres://db:5432?password={}&table=t",
                "postgres://db/hr&password={}",
                "host=db password={} table=t",
            ][..]),
        ) {
            let given = form.replace("{}", &format!("{before}MARK{after}"));
            let said = ConnectionString::parse(&given).map_or_else(|cause| cause, |it| it.shown);
            prop_assert!(!said.contains("MARK"), "{given}: {said}");
        }
    }
}
