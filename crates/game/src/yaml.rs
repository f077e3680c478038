//! Reading YAML with errors that name the line, and writing it with every text quoted.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use spillcheck_protocol::unknown;

use crate::Error;

/// A scenario or policy file's text, kept so that later errors can point into it.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(Error::reading(path))?;
        Ok(Self { name: path.display().to_string(), text })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // Without strict booleans, the country code NO would be false.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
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

/// Nested maps in block style. Everything else is written as JSON, which YAML also reads.
pub(crate) fn to_yaml(value: &serde_json::Value) -> String {
    fn block(map: &serde_json::Map<String, serde_json::Value>, indent: usize, out: &mut String) {
        for (key, value) in map {
            out.push_str(&format!("{:indent$}{key}:", ""));
            // Only our own plain keys go unquoted.
            let plain = |key: &String| {
                key.starts_with(|c: char| c.is_ascii_lowercase())
                    && key.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
            };
            match value.as_object().filter(|inner| {
                indent < 4 && key != "filter" && !inner.is_empty() && inner.keys().all(plain)
            }) {
                Some(inner) => {
                    out.push('\n');
                    block(inner, indent + 2, out);
                }
                None => out.push_str(&format!(" {}\n", flow(value))),
            }
        }
    }
    let mut out = String::new();
    value.as_object().into_iter().for_each(|map| block(map, 0, &mut out));
    out
}

/// A value on one line. YAML forbids some characters that JSON leaves bare.
pub(crate) fn flow(value: &serde_json::Value) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", c as u32)
        }
        c => c.into(),
    };
    value.to_string().chars().map(escape).collect()
}
