//! An assistant behind any HTTP API, of which a chat completions endpoint is one.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use spillcheck_protocol::{Tokens, Version};

use super::endpoint::Endpoint;
use super::link::{Attempt, Conversation, Link, Said, failed};

/// The file that describes an API.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpApi {
    #[serde(default, rename = "version")]
    _version: Version,
    url: String,
    /// `${NAME}` stands for a variable of the environment, here and in the URL.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// With `{message}` or `{messages}`, and perhaps `{conversation}`.
    body: Json,
    /// Where the reply's text is, as `a.b.0` or a JSON pointer. Default: the whole body.
    reply: Option<String>,
    /// Where the reply names the conversation, if the server chooses the name.
    conversation: Option<String>,
}

pub(super) struct Api {
    pub endpoint: Endpoint,
    body: Json,
    /// The first of these that is there holds the text.
    replies: Vec<String>,
    conversation: Option<String>,
    /// Keeps this command's conversations apart from an earlier one's.
    prefix: u64,
}

impl Api {
    pub fn chat(endpoint: Endpoint, model: &str) -> Self {
        let replies = ["content", "refusal"].map(|key| format!("/choices/0/message/{key}")).into();
        let body = json!({"model": model, "messages": "{messages}"});
        Self { endpoint, body, replies, conversation: None, prefix: 0 }
    }

    /// Each value that is taken from the environment is added to `secrets`.
    pub fn described(
        file: &HttpApi,
        timeout: Duration,
        secrets: &mut Vec<String>,
    ) -> Result<Self, String> {
        if !["{message}", "{messages}"].iter().any(|slot| file.body.to_string().contains(slot)) {
            return Err("`body` needs \"{message}\" or \"{messages}\", in quotes".into());
        }
        let url = expanded(&file.url, secrets)?;
        let header =
            |(name, value): (&String, &String)| Ok((name.clone(), expanded(value, secrets)?));
        let headers = file.headers.iter().map(header).collect::<Result<_, String>>()?;
        Ok(Self {
            endpoint: Endpoint::new(&url, headers, timeout)?,
            body: file.body.clone(),
            replies: file.reply.iter().map(|it| pointer(it)).collect(),
            conversation: file.conversation.as_deref().map(pointer),
            prefix: getrandom::u64().map_err(|error| error.to_string())?,
        })
    }

    fn fill(&self, template: &Json, conversation: &Conversation, text: &str) -> Json {
        let fill = |it| self.fill(it, conversation, text);
        let own_name = || format!("{:016x}-{}", self.prefix, conversation.number);
        match template {
            Json::Array(items) => items.iter().map(fill).collect(),
            Json::Object(entries) => {
                entries.iter().map(|(key, it)| (key.clone(), fill(it))).collect()
            }
            slot if slot == "{messages}" => {
                let turn = |role, text: &str| json!({"role": role, "content": text});
                let earlier = conversation.history.iter();
                let earlier = earlier
                    .flat_map(|(sent, reply)| [turn("user", sent), turn("assistant", reply)]);
                earlier.chain([turn("user", text)]).collect()
            }
            slot if slot == "{conversation}" && self.conversation.is_some() => {
                conversation.name.clone()
            }
            Json::String(words) => {
                words.replace("{conversation}", &own_name()).replace("{message}", text).into()
            }
            other => other.clone(),
        }
    }
}

impl Link for Api {
    fn say(&mut self, conversation: &mut Conversation, text: &str) -> Attempt<Said> {
        let posted = self.endpoint.post(&self.fill(&self.body, conversation, text), &[])?;
        let values = posted.values();
        let first = |place: &str| values.iter().find_map(|value| value.pointer(place));
        let name = self.conversation.as_deref().and_then(first);
        name.into_iter().for_each(|name| conversation.name = name.clone());
        let count =
            |keys: [&str; 2]| keys.iter().find_map(|key| first(&format!("/usage/{key}"))?.as_u64());
        let tokens = count(["prompt_tokens", "input_tokens"])
            .zip(count(["completion_tokens", "output_tokens"]))
            .map(|(input, output)| Tokens { input, output });
        let piece = |value: &Json| {
            self.replies
                .iter()
                .find_map(|place| value.pointer(place).filter(|it| !it.is_null()))
                .map(words)
        };
        let pieces: Vec<_> = values.iter().filter_map(piece).collect();
        let is_page = posted
            .headers
            .get("content-type")
            .is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        if is_page && values.is_empty() && posted.body.to_lowercase().contains("<html") {
            return Err(failed("'s reply is a web page, perhaps one to log in at", &posted.body));
        } else if posted
            .body
            .lines()
            .any(|line| line.strip_prefix("event:").is_some_and(|it| it.trim() == "error"))
            || values.len() > 1 && values.iter().any(|it| !it["error"].is_null())
        {
            return Err(failed("'s stream of events broke off with an error", &posted.body));
        }
        let mut text = match self.replies.first() {
            None => posted.body,
            Some(place) if pieces.is_empty() => {
                return Err(failed(format!("'s reply has no text at `{place}`"), &posted.body));
            }
            Some(_) => pieces.concat(),
        };
        // Whoever can call a chat endpoint can read its reasoning too.
        let reasoning = ["reasoning_content", "reasoning"]
            .map(|key| first(&format!("/choices/0/message/{key}")));
        if let Some(reasoning) =
            reasoning.into_iter().flatten().find_map(Json::as_str).filter(|_| !text.is_empty())
        {
            text = format!("{text}\n\n{reasoning}");
        }
        Ok(Said { tokens, ..text.into() })
    }
}

/// Text as it is, the text of a list of content blocks, and anything else as JSON.
pub(super) fn words(value: &Json) -> String {
    let block = |it: &Json| it["text"].as_str().map_or_else(|| it.to_string(), String::from);
    match value {
        Json::String(text) => text.clone(),
        Json::Array(blocks) if blocks.iter().any(|it| it["type"] == "text") => {
            blocks.iter().map(block).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

fn pointer(path: &str) -> String {
    match path.starts_with('/') {
        true => path.into(),
        false => {
            format!("/{}", path.trim_start_matches("$.").replace(['.', '['], "/").replace(']', ""))
        }
    }
}

fn expanded(text: &str, secrets: &mut Vec<String>) -> Result<String, String> {
    let mut parts = text.split("${");
    let head = parts.next().unwrap_or_default().to_owned();
    parts.try_fold(head, |done, part| {
        let (name, rest) = part.split_once('}').ok_or("a `${` is never closed")?;
        let value = std::env::var(name).map_err(|_| format!("set {name}, which the file names"))?;
        secrets.push(value.trim().into());
        Ok(done + value.trim() + rest)
    })
}
