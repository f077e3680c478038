//! Reads YAML, with errors that name the line.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use spillcheck_protocol::unknown;

use crate::Error;

const MAX_BYTES: u64 = 16 << 20;
const LIMITS: &str = "the file is past a limit on YAML: 16 MiB, 128 levels of nesting, 1,000,000 \
                      values, and 10,000 aliases that repeat at most 1,000,000 items in all";

/// A scenario or policy file's text, kept so that later errors can point into it.
#[derive(Clone, Debug)]
pub struct Document {
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        let file = std::fs::File::open(path).map_err(Error::reading(path))?;
        if file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::reading(path))? as u64
            > MAX_BYTES
        {
            return Err(Error::Input(format!("{name}: {LIMITS}")));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self { name, text }),
            Err(_) => Err(Error::Input(format!("{name}: the text is not UTF-8"))),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let budget = serde_saphyr::budget! {
            max_depth: 128,
            max_nodes: 1_000_000,
            max_events: 3_000_000,
            max_aliases: 10_000,
            enforce_alias_anchor_ratio: false,
        };
        // Without strict booleans, the country code NO would be false.
        let options =
            serde_saphyr::options! { strict_booleans: true, with_snippet: false, budget: budget };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let line = error.location().map(|location| location.line() as usize);
            self.error_at(line, self.explain(&error, line))
        })
    }

    fn explain(&self, error: &serde_saphyr::Error, line: Option<usize>) -> String {
        if let serde_saphyr::Error::SerdeUnknownField { field, expected, .. } =
            error.without_snippet()
        {
            return unknown("key", field, expected.iter().copied());
        }
        if is_past_limit(error) {
            return LIMITS.into();
        }
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        if !["usize", "u64", "u32", "u16"].iter().any(|integer| message.contains(integer)) {
            return message.into();
        }
        let column = error.location().map_or(0, |location| location.column() as usize);
        let text =
            line.and_then(|line| self.text.lines().nth(line.checked_sub(1)?)).unwrap_or_default();
        let before: String = text.chars().take(column.saturating_sub(1)).collect();
        let key =
            before.trim_end().strip_suffix(':').and_then(|before| before.rsplit([' ', '{']).next());
        format!(
            "{} must be a whole number, 0 or more",
            key.map_or("this".into(), |key| format!("`{key}`"))
        )
    }

    /// An error about the value of `key`, which may be dotted, as in `secret.range`.
    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        let mut found = None;
        for part in key.split('.') {
            let from = found.unwrap_or(0);
            let holds = |line: &str| {
                let code = line.split(" #").next().unwrap_or_default();
                !code.trim_start().starts_with('#')
                    && code.split([' ', '{', ',']).any(|word| word.strip_suffix(':') == Some(part))
            };
            found = self.text.lines().skip(from).position(holds).map(|at| from + at).or(found);
        }
        self.error_at(found.map(|line| line + 1), cause)
    }

    fn error_at(&self, line: Option<usize>, cause: impl Display) -> Error {
        Error::Input(match line.filter(|&line| line > 0) {
            Some(line) => format!("{}, line {line}: {cause}", self.name),
            None => format!("{}: {cause}", self.name),
        })
    }
}

fn is_past_limit(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::Error::*;
    match error.without_snippet() {
        AliasError { error, .. } => is_past_limit(error),
        Budget { .. } | AliasReplayLimitExceeded { .. } | AliasReplayStackDepthExceeded { .. } => {
            true
        }
        _ => false,
    }
}
