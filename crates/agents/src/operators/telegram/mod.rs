//! Asks in a Telegram chat. Only an answer that names a prompt's own code counts, so nothing
//! left over from an earlier prompt or an earlier run can.

mod api;

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use spillcheck_protocol::Failure;

use super::frontend::{ApprovalRequest, Frontend};
use crate::context::Warn;
pub(super) use api::Bot;
use api::{Api, Method, not_reached};

/// Telegram takes 4,096 characters a message.
const MAX_CHARS: usize = 4000;
/// `/show` sends no more messages than this, so that an agent cannot flood the chat.
const MAX_PARTS: usize = 10;
const POLL_SECONDS: u64 = 5;
/// For a server that answers a long poll at once.
const POLL_PAUSE: Duration = Duration::from_millis(200);
/// How long after the deadline the last poll may come back.
const GRACE: Duration = Duration::from_secs(3);
/// How long a prompt's delivery may be retried.
const DELIVERY: Duration = Duration::from_secs(60);

pub(super) struct TelegramChat<'a> {
    api: Api<'a>,
    chat: i64,
    user: i64,
    /// One above the last update that was read.
    offset: i64,
}

impl<'a> TelegramChat<'a> {
    pub fn open(bot: &Bot, run: &Path, warn: Warn<'a>) -> Result<Self, Failure> {
        Ok(Self { api: Api::open(bot, run, warn)?, chat: bot.chat, user: bot.user, offset: 0 })
    }

    /// No markup is parsed. As one block of code, nothing in it becomes a link or a command.
    fn message(&self, text: &str) -> Json {
        let text = text.trim_end();
        json!({
            "chat_id": self.chat,
            "text": text,
            "entities": [{"type": "pre", "offset": 0, "length": text.encode_utf16().count()}],
            "link_preview_options": {"is_disabled": true},
        })
    }

    fn show(&self, request: &ApprovalRequest, deadline: Instant) -> Result<(), Failure> {
        let mut parts = parts(&request.prompt.whole());
        if parts.len() > MAX_PARTS {
            parts.truncate(MAX_PARTS - 1);
            parts.push("CUT: read the rest with spillcheck approvals show RUN".into());
        }
        parts.iter().try_for_each(|part| {
            self.api.call(Method::SendMessage, &self.message(part), deadline).map(drop)
        })
    }

    /// Acts on one press or command. Anyone but the operator gets no reply at all.
    fn handle_update(
        &mut self,
        update: &Json,
        request: &ApprovalRequest,
        deadline: Instant,
    ) -> Result<Option<bool>, Failure> {
        let press = update.get("callback_query");
        let (from, message, text) = match press {
            Some(press) => (&press["from"], &press["message"], &press["data"]),
            None => (&update["message"]["from"], &update["message"], &update["message"]["text"]),
        };
        if from["id"].as_i64() != Some(self.user)
            || message["chat"]["id"].as_i64() != Some(self.chat)
        {
            return Ok(None);
        }
        if let Some(press) = press {
            self.api.try_once(
                Method::AnswerCallbackQuery,
                &json!({"callback_query_id": press["id"]}),
            )?;
        }
        let mut words = text.as_str().unwrap_or_default().split_whitespace();
        // In a group, a command comes as `/approve@the_bot`.
        let command = words.next().and_then(|word| word.split('@').next()).unwrap_or_default();
        match (command, words.next().map(|code| code == request.code)) {
            ("/approve", Some(true)) => return Ok(Some(true)),
            ("/deny", Some(true)) => return Ok(Some(false)),
            ("/show", Some(true) | None) => self.show(request, deadline)?,
            ("/approve" | "/deny" | "/show", _) => self.notify(
                "That names no waiting prompt. Use the buttons or the code of the latest one.",
            )?,
            _ => {}
        }
        Ok(None)
    }
}

impl Frontend for TelegramChat<'_> {
    fn ask(
        &mut self,
        ApprovalRequest { code, prompt, timeout }: &ApprovalRequest,
    ) -> Result<(), Failure> {
        let mut message = self.message(&format!(
            "{}\nPress a button, or send /approve {code}, /deny {code} or /show {code}\n\
             Silence denies in {} s.",
            prompt.brief().join("\n"),
            timeout.as_secs()
        ));
        let buttons = ["Approve", "Deny", "Show"].map(
            |label| json!({"text": label, "callback_data": format!("/{} {code}", label.to_lowercase())}),
        );
        message["reply_markup"] = json!({"inline_keyboard": [buttons]});
        self.api.call(Method::SendMessage, &message, Instant::now() + DELIVERY).map(drop)
    }

    fn poll(
        &mut self,
        request: &ApprovalRequest,
        deadline: Instant,
    ) -> Result<Option<bool>, Failure> {
        let poll = json!({
            "offset": self.offset,
            "timeout": deadline.saturating_duration_since(Instant::now()).as_secs().min(POLL_SECONDS),
            "allowed_updates": ["message", "callback_query"],
        });
        let updates = self.api.call(Method::GetUpdates, &poll, deadline)?;
        // It could hold an answer that was given in time, or one that was not.
        if Instant::now() > deadline + GRACE {
            return Err(not_reached("Telegram answered only after `approval.timeout_seconds`"));
        }
        let updates =
            updates.as_array().ok_or_else(|| not_reached("the reply is not Telegram's"))?;
        for update in updates {
            let id = update["update_id"].as_i64();
            self.offset = id.map_or(self.offset, |id| id.saturating_add(1));
            if let Some(approved) = self.handle_update(update, request, deadline)? {
                return Ok(Some(approved));
            }
        }
        if updates.is_empty() && Instant::now() + 2 * POLL_PAUSE < deadline {
            std::thread::sleep(POLL_PAUSE);
        }
        Ok(None)
    }

    fn notify(&mut self, outcome: &str) -> Result<(), Failure> {
        self.api.try_once(Method::SendMessage, &self.message(outcome))
    }
}

/// Splits between lines only, so that quoted text keeps its margin.
fn parts(lines: &[String]) -> Vec<String> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    for line in lines {
        if part.len() + line.len() >= MAX_CHARS {
            parts.push(std::mem::replace(&mut part, "Continued:\n".into()));
        }
        part += line;
        part.push('\n');
    }
    parts.push(part);
    parts
}
