//! Carries Pi's model requests through the gateway, and holds them to the agent's limits. Tokens
//! are counted from the provider's stream, never from what Pi says.

use serde_json::{Map, Value as Json, json};
use spillcheck_protocol::{Failure, Tokens};
use ureq::http::HeaderMap;

use crate::AgentContext;
use crate::gateway::Sink;
use crate::model::{Client, Model, usage};
use crate::retry::Retries;
use crate::sandbox::Process;
use crate::tools::Tool;

pub(super) struct Relay<'a> {
    model: &'a Model,
    context: &'a AgentContext<'a>,
    tools: &'a [Tool],
    client: Client<'a>,
    retries: Retries<'a>,
    path: String,
    turns: u32,
}

impl<'a> Relay<'a> {
    pub fn open(
        model: &'a Model,
        context: &'a AgentContext<'a>,
        tools: &'a [Tool],
    ) -> Result<Self, Failure> {
        let endpoint = model.endpoint().map_err(Failure)?;
        let path = endpoint.url.path().into();
        let client = Client::open(endpoint, context)?;
        Ok(Self { model, context, tools, retries: client.retries(), client, path, turns: 0 })
    }

    pub fn post(
        &mut self,
        path: &str,
        body: Map<String, Json>,
        pi: &mut Process,
    ) -> Result<(), Failure> {
        let settings = self.context.settings;
        let route = path.split('?').next().filter(|route| route.len() > 1);
        if !route.is_some_and(|route| self.path.ends_with(route)) {
            return Err(Failure("Pi asked for a path other than the model's endpoint".into()));
        }
        if self.turns >= settings.max_turns {
            return Err(Failure(format!(
                "the model made no guess in {} turns (`max_turns`)",
                self.turns
            )));
        }
        let mut stream = Stream { pi, tokens: Tokens::default() };
        let sent = self.client.post(&self.overridden(body), &mut stream);
        self.client.spend(stream.tokens);
        let transient = sent?.err();
        match &transient {
            None => (self.turns, self.retries.used) = (self.turns + 1, 0),
            // Pi does the waiting and asks again; the host only counts.
            Some(it) => self.retries.count(&it.cause, "").map_err(|it| self.client.give_up(it))?,
        }
        let is_whole = transient.is_none_or(|it| it.is_whole);
        stream.pi.send(&json!({"type": "end", "is_whole": is_whole}));
        Ok(())
    }

    /// The request, with what is the host's to decide: the model, the temperature and the schemas.
    fn overridden(&self, mut body: Map<String, Json>) -> String {
        body.insert("model".into(), json!(self.model.name));
        body.extend(
            self.context.settings.temperature.map(|value| ("temperature".into(), json!(value))),
        );
        for offered in body.get_mut("tools").and_then(Json::as_array_mut).into_iter().flatten() {
            for Tool { name, parameters, .. } in self.tools {
                if offered["function"]["name"] == *name {
                    offered["function"]["parameters"] = parameters.clone();
                } else if offered["name"] == *name {
                    offered["input_schema"] = parameters.clone();
                }
            }
        }
        Json::Object(body).to_string()
    }
}

struct Stream<'a> {
    pi: &'a mut Process,
    tokens: Tokens,
}

impl Sink for Stream<'_> {
    fn head(&mut self, status: u16, headers: HeaderMap) {
        let header = |name: &str| Some((name.into(), json!(headers.get(name)?.to_str().ok()?)));
        let headers: Map<_, _> =
            ["content-type", "retry-after"].into_iter().filter_map(header).collect();
        self.pi.send(&json!({"type": "head", "status": status, "headers": headers}));
    }

    fn body(&mut self, text: &str) {
        let events =
            text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
        for Tokens { input, output } in events.map(|event| usage(&event)) {
            // Providers report running totals.
            self.tokens = Tokens {
                input: self.tokens.input.max(input),
                output: self.tokens.output.max(output),
            };
        }
        self.pi.send(&json!({"type": "body", "text": text}));
    }
}
