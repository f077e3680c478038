//! The three calls of Telegram's Bot API that an operator needs, each through the HTTP audit.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use spillcheck_protocol::Failure;

use crate::context::Warn;
use crate::gateway::{Buffered, Endpoint, Gateway, plain_url, variable};
use crate::retry::Retries;

const DEFAULT_BASE: &str = "https://api.telegram.org";
const LOG: &str = "audit/operator.http.jsonl";
const REQUEST_TIME: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const RETRIES: u32 = 3;
/// The gateway takes a shorter key for a placeholder, and does not redact it.
const SHORTEST_TOKEN: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Method {
    SendMessage,
    GetUpdates,
    AnswerCallbackQuery,
}

/// In the order of `Method`.
const METHODS: [&str; 3] = ["sendMessage", "getUpdates", "answerCallbackQuery"];

/// A bot, and the one person in the one chat whose answers count.
#[derive(Clone)]
pub(in crate::operators) struct Bot {
    endpoints: Vec<Endpoint>,
    pub(super) chat: i64,
    pub(super) user: i64,
}

/// Leaves out the endpoints, which hold the token.
impl std::fmt::Debug for Bot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bot").finish_non_exhaustive()
    }
}

impl Bot {
    pub fn from_environment() -> Result<Self, String> {
        let read = |name: &str| variable(name).ok_or(format!("--live telegram needs {name}"));
        let id = |name| read(name)?.parse().map_err(|_| format!("{name} must be a whole number"));
        let token = read("TELEGRAM_BOT_TOKEN")?;
        if token.len() < SHORTEST_TOKEN
            || !token.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c))
        {
            return Err("TELEGRAM_BOT_TOKEN is not a bot token".into());
        }
        // Redacting what follows the bot's public id also covers an echo that escapes the colon.
        let secret = token.rsplit(':').next().filter(|secret| secret.len() >= SHORTEST_TOKEN);
        let base = read("TELEGRAM_BASE_URL").unwrap_or_else(|_| DEFAULT_BASE.into());
        let endpoint = |method| {
            let url = format!("{}/bot{token}/{method}", base.trim_end_matches('/'));
            let key = Some(secret.unwrap_or(&token).into());
            Ok(Endpoint { url: plain_url(&url, "TELEGRAM_BASE_URL")?, headers: Vec::new(), key })
        };
        let endpoints = METHODS.into_iter().map(endpoint).collect::<Result<_, String>>()?;
        Ok(Self { endpoints, chat: id("TELEGRAM_CHAT_ID")?, user: id("TELEGRAM_USER_ID")? })
    }
}

pub(super) struct Api<'a> {
    gateways: Vec<Gateway>,
    warn: Warn<'a>,
}

impl<'a> Api<'a> {
    pub fn open(bot: &Bot, run: &Path, warn: Warn<'a>) -> Result<Self, Failure> {
        let open = |endpoint: &Endpoint| Gateway::open(endpoint.clone(), run.join(LOG));
        Ok(Self { gateways: bot.endpoints.iter().map(open).collect::<Result<_, _>>()?, warn })
    }

    /// Best effort, for a message that no decision depends on. Only the audit log can fail it.
    pub fn try_once(&self, method: Method, body: &Json) -> Result<(), Failure> {
        self.post(method, body).map(drop)
    }

    /// Returns the call's `result`. No retry starts after `deadline`.
    pub fn call(&self, method: Method, body: &Json, deadline: Instant) -> Result<Json, Failure> {
        let mut retries = Retries { label: "operator", warn: self.warn, limit: RETRIES, used: 0 };
        loop {
            let mut pause = retries.backoff(FIRST_PAUSE);
            let cause = match self.post(method, body)? {
                Err(error) => format!("Telegram did not answer ({error})"),
                Ok((200, reply)) if reply["ok"] == true => return Ok(reply["result"].clone()),
                Ok((200, _)) => "the reply is not Telegram's".into(),
                Ok((429, reply)) => {
                    let asked = reply["parameters"]["retry_after"].as_u64();
                    pause = asked.map_or(pause, Duration::from_secs);
                    "Telegram answered 429 (too many requests)".into()
                }
                Ok((409, _)) => {
                    "Telegram answered 409: the bot has a webhook, or another program polls it"
                        .into()
                }
                Ok((status @ 500.., _)) => format!("Telegram answered {status}"),
                Ok((status, _)) => {
                    return Err(not_reached(&format!(
                        "Telegram answered {status}; check TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID"
                    )));
                }
            };
            let waited = retries.wait(&cause, pause, ("the time limit", deadline));
            waited.map_err(|cause| not_reached(&cause))?;
        }
    }

    fn post(&self, method: Method, body: &Json) -> Result<Result<(u16, Json), String>, Failure> {
        let (gateway, mut reply) = (&self.gateways[method as usize], Buffered::default());
        let sent = gateway.post(body.to_string().as_bytes(), REQUEST_TIME, &mut reply)?;
        Ok(sent.map(|status| (status, reply.json())))
    }
}

pub(super) fn not_reached(cause: &str) -> Failure {
    Failure(format!("the operator could not be reached: {cause}; see {LOG}"))
}
