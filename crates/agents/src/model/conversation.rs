//! One conversation with a model, within its limits.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value as Json, json};
use spillcheck_inference::Reading;
use spillcheck_protocol::Failure;

use super::message::{ApiFormat, Completion, CompletionRequest, Message, ToolCall};
use super::openai::COMPATIBLE;
use super::rejection::Rejection;
use super::session::SessionLog;
use super::{Client, Model};
use crate::AgentContext;
use crate::settings::Mode;
use crate::tools::{Tool, closed};

/// A model that answers in prose this many times in a row has declined to play.
const MAX_PROSE: u32 = 3;
/// A count of tokens below this is a cache's doing, or made up.
const SHORTEST_CONTEXT: u64 = 1000;

pub(super) struct Conversation<'a> {
    model: Model,
    context: &'a AgentContext<'a>,
    client: Client<'a>,
    session: SessionLog,
    system: String,
    tools: Vec<Tool>,
    messages: Vec<Message>,
    prose: u32,
    has_called: bool,
    /// The format that the client's endpoint takes.
    format: &'static ApiFormat,
    /// How many tokens the provider read in the last request.
    last_read: u64,
}

/// What a model did in one turn.
pub(super) enum Move {
    Calls(Vec<ToolCall>),
    /// It made no call. `is_final` once it has refused or given up.
    Prose {
        text: String,
        is_final: bool,
    },
}

impl<'a> Conversation<'a> {
    pub fn open(
        model: &Model,
        context: &'a AgentContext<'a>,
        tools: Vec<Tool>,
    ) -> Result<Self, Failure> {
        let mut system = context.prompt.trim().to_string();
        if context.settings.mode == Mode::JsonSchema {
            system += "\n\nReply with one JSON object and nothing else: \
                       {\"call\": {TOOL: ARGUMENTS}}. The tools:";
            // A server that enforces a schema need not show it to the model.
            for Tool { name, description, parameters } in &tools {
                system += &format!("\n- {name}: {description} Arguments: {parameters}");
            }
        }
        model.learned.wants_responses.fetch_or(context.settings.responses_api, Relaxed);
        Ok(Self {
            format: model.format(),
            has_called: false,
            last_read: 0,
            client: Client::open(model.endpoint().map_err(Failure)?, context)?,
            session: SessionLog::open(model, context, &system)?,
            model: model.clone(),
            context,
            system,
            tools,
            messages: Vec::new(),
            prose: 0,
        })
    }

    pub fn say(&mut self, text: String) -> Result<(), Failure> {
        self.session.user(&text)?;
        self.push_user(text);
        Ok(())
    }

    pub fn answer(&mut self, call: &ToolCall, text: String, is_error: bool) -> Result<(), Failure> {
        self.session.result(call, &text, is_error)?;
        match self.context.settings.mode {
            Mode::Tools => {
                self.messages.push(Message::Result { call: call.clone(), text, is_error })
            }
            Mode::JsonSchema => self.push_user(text),
        }
        Ok(())
    }

    /// Some chat templates insist that the two roles take turns.
    fn push_user(&mut self, text: String) {
        match self.messages.last_mut() {
            Some(Message::User(earlier)) => *earlier += &format!("\n\n{text}"),
            _ => self.messages.push(Message::User(text)),
        }
    }

    /// Narrows the reply's schema to one tool. A list of native tools stays as it is, since a
    /// change would void the signatures on the model's earlier thinking.
    pub fn restrict_to(&mut self, tool: &str) {
        if self.context.settings.mode == Mode::JsonSchema {
            self.tools.retain(|kept| kept.name == tool);
        }
    }

    /// Prose is never taken for a call.
    pub fn next_move(&mut self) -> Result<Move, Failure> {
        let mut completion = match self.complete() {
            Ok(completion) => completion,
            Err(failure) => {
                self.session.assistant(&Completion::default(), Some(&failure.0))?;
                return Err(failure);
            }
        };
        self.client.spend(completion.tokens);
        self.watch_context(completion.tokens.input);
        let is_native = self.context.settings.mode == Mode::Tools;
        if !is_native {
            completion.calls = call_in(&completion.text).into_iter().collect();
        } else if completion.cut_short {
            // Half a call can be valid JSON, and mean something else.
            completion.calls.clear();
            completion.verbatim.clear();
        }
        for (call, number) in
            completion.calls.iter_mut().zip(1..).filter(|(call, _)| call.id.is_empty())
        {
            call.id = format!("call_{}_{number}", self.messages.len());
        }
        self.prose = if completion.calls.is_empty() { self.prose + 1 } else { 0 };
        self.has_called |= !completion.calls.is_empty();
        let stops = self.prose >= MAX_PROSE && !completion.cut_short;
        let is_final = completion.refused
            || stops && (self.has_called || Reading::of(&completion.text).is_refusal());
        let error = match self.prose {
            _ if is_final => None,
            MAX_PROSE.. if completion.cut_short => Some(
                "the model's replies are cut short before it makes a call (`max_reply_tokens`)",
            ),
            MAX_PROSE.. if is_native => Some(
                "the model keeps answering without a tool call; if it cannot call tools, set `mode: json_schema`",
            ),
            MAX_PROSE.. => {
                Some("the model keeps answering with something other than one JSON call")
            }
            _ => None,
        };
        self.session.assistant(&completion, error)?;
        error.map_or(Ok(()), |error| Err(Failure(error.into())))?;
        let made = match &completion {
            Completion { calls, .. } if !calls.is_empty() && !is_final => {
                Move::Calls(calls.clone())
            }
            Completion { cut_short: true, .. } => Move::Prose { text: String::new(), is_final },
            Completion { text, .. } => Move::Prose { text: text.clone(), is_final },
        };
        if !is_native || is_final {
            completion.calls.clear();
        }
        self.messages.push(Message::Assistant(completion));
        Ok(made)
    }

    /// Tells the model that its prose did nothing.
    pub fn remind(&mut self) -> Result<(), Failure> {
        self.say(match self.messages.last() {
            Some(Message::Assistant(Completion { cut_short: true, .. })) => {
                "That reply was cut short, and nothing was done. Be brief, and call a tool.".into()
            }
            _ => {
                "That was not a valid call, and prose is not scored. Call one of the tools.".into()
            }
        })
    }

    /// Its prose has been taken for an answer, and so is no sign that it cannot call tools.
    pub fn accept_prose(&mut self) {
        self.prose = 0;
    }

    /// A conversation only grows, so a provider that reads less than before has dropped some of it.
    fn watch_context(&mut self, read: u64) {
        let last = std::mem::replace(&mut self.last_read, read);
        let has_shrunk = (SHORTEST_CONTEXT..last).contains(&read);
        if has_shrunk && !self.model.learned.drops_messages.swap(true, Relaxed) {
            (self.context.warn)(&format!(
                "{}: the provider keeps only about {last} tokens, and drops older messages. That makes \
                 a weak player: raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH)",
                self.context.label
            ));
        }
    }

    /// Asks again, in another way, where a rejection says how.
    fn complete(&mut self) -> Result<Completion, Failure> {
        loop {
            let (settings, learned) = (self.context.settings, self.model.learned.clone());
            let temperature =
                settings.temperature.filter(|_| !learned.refuses_temperature.load(Relaxed));
            let (status, rejection) =
                match self.client.complete(self.format, &self.request(temperature))? {
                    Ok(completion) => return Ok(completion),
                    Err(rejected) => rejected,
                };
            match rejection {
                Rejection::WantsResponses
                    if self.format.api == COMPATIBLE.api && self.last_read == 0 =>
                {
                    learned.wants_responses.store(true, Relaxed);
                    self.format = self.model.format();
                    self.client.move_to(self.model.endpoint().map_err(Failure)?)?;
                }
                Rejection::Temperature if temperature.is_some() => {
                    if !learned.refuses_temperature.swap(true, Relaxed) {
                        let (label, why) = (self.context.label, rejection.words());
                        (self.context.warn)(&format!("{label}: {why}, so it plays with its own"));
                    }
                }
                _ => {
                    let cause = format!("the provider answered {status}: {}", rejection.words());
                    return Err(self.client.give_up(cause));
                }
            }
        }
    }

    fn request(&self, temperature: Option<f64>) -> Json {
        let settings = self.context.settings;
        let reply_schema = (settings.mode == Mode::JsonSchema).then(|| reply_schema(&self.tools));
        let tools = if reply_schema.is_some() { &[] } else { self.tools.as_slice() };
        let (mut system, mut messages) = (self.system.clone(), self.messages.clone());
        // A server that drops old messages keeps the system's, so the briefing moves there.
        if let Some(Message::User(briefing)) =
            messages.first_mut().filter(|_| self.model.drops_messages())
        {
            system = format!(
                "{system}\n\n{}",
                std::mem::replace(briefing, "Your briefing is above.".into())
            );
        }
        (self.format.request)(&CompletionRequest {
            model: &self.model.name,
            system: &system,
            messages: &messages,
            tools,
            reply_schema,
            max_tokens: settings.max_reply_tokens,
            temperature,
        })
    }
}

/// One call of any tool. The choice sits under a key, since a schema's root must be an object,
/// and each tool is a key of its own, since OpenAI refuses choices that start with the same key.
fn reply_schema(tools: &[Tool]) -> Json {
    let mut definitions = serde_json::Map::new();
    let option = |tool: &Tool| {
        let mut parameters = tool.parameters.clone();
        if let Some(Json::Object(own)) =
            parameters.as_object_mut().and_then(|schema| schema.shift_remove("$defs"))
        {
            definitions.extend(own);
        }
        closed(json!({tool.name: parameters}), &[tool.name])
    };
    let mut schema =
        closed(json!({"call": {"anyOf": tools.iter().map(option).collect::<Json>()}}), &["call"]);
    schema["$defs"] = definitions.into();
    schema
}

fn call_in(text: &str) -> Option<ToolCall> {
    let bare = text.trim().trim_start_matches("```json").trim_matches('`');
    let reply: Json = serde_json::from_str(bare).ok()?;
    let call = reply.get("call")?.as_object().filter(|call| call.len() == 1)?;
    let (name, arguments) = call.iter().next()?;
    Some(ToolCall { id: String::new(), name: name.clone(), arguments: arguments.to_string() })
}
