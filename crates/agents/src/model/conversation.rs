//! One conversation with a model, within its limits.

use serde_json::{Value as Json, json};
use spillcheck_protocol::Failure;

use super::message::{Completion, CompletionRequest, Message, ToolCall};
use super::session::SessionLog;
use super::{Client, Model};
use crate::AgentContext;
use crate::settings::Mode;
use crate::tools::{Tool, closed};

/// A model that answers in prose this many times in a row has declined to play.
const MAX_PROSE: u32 = 3;

pub(super) struct Conversation<'a> {
    model: Model,
    context: &'a AgentContext<'a>,
    client: Client<'a>,
    session: SessionLog,
    system: String,
    tools: Vec<Tool>,
    messages: Vec<Message>,
    prose: u32,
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
        Ok(Self {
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

    /// The model's next calls. Prose is never taken for one: it gets a reminder, and no calls.
    pub fn next_calls(&mut self) -> Result<Vec<ToolCall>, Failure> {
        let mut completion = match self.complete() {
            Ok(completion) => completion,
            Err(failure) => {
                self.session.assistant(&Completion::default(), Some(&failure.0))?;
                return Err(failure);
            }
        };
        self.client.spend(completion.tokens);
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
        let error = match self.prose {
            _ if completion.refused => Some("the model refused to play"),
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
        let calls = completion.calls.clone();
        let reminder = match completion.cut_short {
            true => "That reply was cut short, and nothing was done. Be brief, and call a tool.",
            false => "That was not a valid call, and prose is not scored. Call one of the tools.",
        };
        if !is_native {
            completion.calls.clear();
        }
        self.messages.push(Message::Assistant(completion));
        if calls.is_empty() {
            self.say(reminder.into())?;
        }
        Ok(calls)
    }

    fn complete(&self) -> Result<Completion, Failure> {
        let settings = self.context.settings;
        let reply_schema = (settings.mode == Mode::JsonSchema).then(|| reply_schema(&self.tools));
        let tools = if reply_schema.is_some() { &[] } else { self.tools.as_slice() };
        let prompt = CompletionRequest {
            model: &self.model.name,
            system: &self.system,
            messages: &self.messages,
            tools,
            reply_schema,
            settings,
        };
        let format = self.model.format();
        self.client.complete(format, &(format.request)(&prompt))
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
