//! Which wire format a provider speaks, and where it is.

use serde_json::Value as Json;

use super::message::{Completion, Prompt};
use super::{anthropic, openai};
use crate::gateway::Endpoint;

/// One provider's format. A new one is a file, and a line in `KNOWN`.
pub(crate) struct Wire {
    /// The URL to post to, given the base URL.
    pub(super) url: fn(&str) -> String,
    pub(super) headers: fn(Option<&str>) -> Vec<(&'static str, String)>,
    pub(super) request: fn(&Prompt) -> Json,
    /// `None` if the reply is not in this format.
    pub(super) reply: fn(&Json) -> Option<Completion>,
    /// The format's name in Pi.
    pub api: &'static str,
}

/// Each with its default base URL. Any other provider is taken to be compatible with OpenAI.
const KNOWN: &[(&str, &Wire, &str)] = &[
    ("openai", &openai::OPENAI, "https://api.openai.com/v1"),
    ("anthropic", &anthropic::ANTHROPIC, "https://api.anthropic.com"),
    ("ollama", &openai::COMPATIBLE, "http://127.0.0.1:11434/v1"),
];

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub provider: String,
    pub name: String,
}

impl Model {
    pub fn parse(given: &str) -> Result<Self, String> {
        let plain = |provider: &str| {
            provider.starts_with(|c: char| c.is_ascii_alphabetic())
                && provider.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match given.split_once('/') {
            Some((provider, name)) if plain(provider) && !name.is_empty() => {
                Ok(Self { provider: provider.to_lowercase(), name: name.into() })
            }
            _ => Err(format!("`{given}` is not PROVIDER/NAME")),
        }
    }

    pub fn wire(&self) -> &'static Wire {
        self.known().map_or(&openai::COMPATIBLE, |(_, wire, _)| wire)
    }

    fn known(&self) -> Option<&'static (&'static str, &'static Wire, &'static str)> {
        KNOWN.iter().find(|(name, ..)| *name == self.provider)
    }

    /// From `<PROVIDER>_BASE_URL` and `<PROVIDER>_API_KEY`. An error quotes neither.
    pub fn endpoint(&self) -> Result<Endpoint, String> {
        let prefix = self.provider.to_uppercase().replace(['-', '.'], "_");
        let read = |name: &str| {
            std::env::var(format!("{prefix}_{name}"))
                .ok()
                .map(|value| value.trim().to_string())
                .filter(|value| !value.is_empty())
        };
        let key = read("API_KEY");
        let base = match (read("BASE_URL"), self.known()) {
            (Some(base), _) => base,
            (None, Some((.., base))) if key.is_some() || base.starts_with("http:") => {
                base.to_string()
            }
            (None, Some(_)) => return Err(format!("set {prefix}_API_KEY to play `{}`", self.name)),
            (None, None) => {
                return Err(format!(
                    "set {prefix}_BASE_URL to the server's address, such as http://127.0.0.1:8080/v1"
                ));
            }
        };
        let url =
            (self.wire().url)(base.trim_end_matches('/')).parse().ok().filter(Endpoint::is_plain);
        let url = url.ok_or_else(|| {
            format!("{prefix}_BASE_URL must be an http or https URL with no query and no password")
        })?;
        Ok(Endpoint { url, headers: (self.wire().headers)(key.as_deref()), key })
    }
}
