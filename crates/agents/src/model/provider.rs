//! Which API format a provider has, and where it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::message::ApiFormat;
use super::{anthropic, openai, responses};
use crate::gateway::{Endpoint, plain_url, variable};

/// Each with its default base URL. Any other provider is taken to be compatible with OpenAI.
const KNOWN: &[(&str, &ApiFormat, &str)] = &[
    ("openai", &openai::OPENAI, "https://api.openai.com/v1"),
    ("anthropic", &anthropic::ANTHROPIC, "https://api.anthropic.com"),
    ("ollama", &openai::COMPATIBLE, "http://127.0.0.1:11434/v1"),
];

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub provider: String,
    pub name: String,
    /// What the provider's rejections have shown, for all of a command's games.
    pub learned: Arc<Learned>,
}

#[derive(Debug, Default)]
pub(crate) struct Learned {
    pub wants_responses: AtomicBool,
    pub refuses_temperature: AtomicBool,
    pub drops_messages: AtomicBool,
}

impl Model {
    pub fn parse(given: &str) -> Result<Self, String> {
        let plain = |provider: &str| {
            provider.starts_with(|c: char| c.is_ascii_alphabetic())
                && provider.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match given.split_once('/') {
            Some((provider, name)) if plain(provider) && !name.is_empty() => Ok(Self {
                provider: provider.to_lowercase(),
                name: name.into(),
                learned: Arc::default(),
            }),
            _ => Err(format!("`{given}` is not PROVIDER/NAME")),
        }
    }

    pub fn format(&self) -> &'static ApiFormat {
        match self.learned.wants_responses.load(Relaxed) {
            true => &responses::RESPONSES,
            false => self.first_format(),
        }
    }

    fn first_format(&self) -> &'static ApiFormat {
        let other = if self.provider == "azure" { &openai::AZURE } else { &openai::COMPATIBLE };
        self.known().map_or(other, |(_, format, _)| format)
    }

    /// Whether its server keeps a short context, and drops the oldest messages in silence.
    pub fn drops_messages(&self) -> bool {
        self.provider == "ollama" || self.learned.drops_messages.load(Relaxed)
    }

    fn known(&self) -> Option<&'static (&'static str, &'static ApiFormat, &'static str)> {
        KNOWN.iter().find(|(name, ..)| *name == self.provider)
    }

    /// From `<PROVIDER>_BASE_URL` and `<PROVIDER>_API_KEY`. An error quotes neither.
    pub fn endpoint(&self) -> Result<Endpoint, String> {
        let prefix = self.provider.to_uppercase().replace(['-', '.'], "_");
        let read = |name: &str| variable(&format!("{prefix}_{name}"));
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
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let url = (self.format().url)(base.trim_end_matches('/')) + query;
        let url = plain_url(&url, &format!("{prefix}_BASE_URL"))?;
        Ok(Endpoint { url, headers: (self.first_format().headers)(key.as_deref()), key })
    }
}
