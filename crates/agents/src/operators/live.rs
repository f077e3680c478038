//! A person decides, at a terminal or over Telegram.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spillcheck_protocol::{Action, Approver, Authority, Decision, Failure, GameSpec};

use super::prompt::Prompt;
use super::telegram::{Bot, Chat};
use super::terminal::Terminal;
use super::waiting::{Posted, fresh_code};

const PAUSE: Duration = Duration::from_millis(50);

pub(super) type Warn<'a> = &'a (dyn Fn(&str) + Sync);

/// How a person is to be reached.
#[derive(Clone, Debug)]
pub struct Live {
    bot: Option<Bot>,
    show_private: bool,
}

/// One prompt, as a person meets it.
pub(super) struct Question {
    pub code: String,
    pub prompt: Prompt,
    pub timeout: Duration,
}

/// A way to reach a person.
pub(super) trait Contact {
    fn ask(&mut self, question: &Question) -> Result<(), Failure>;

    /// Whether they approve, once they have said. It returns within seconds.
    fn listen(&mut self, question: &Question, deadline: Instant) -> Result<Option<bool>, Failure>;

    fn tell(&mut self, outcome: &str) -> Result<(), Failure>;
}

pub struct LiveOperator<'a> {
    contact: Box<dyn Contact + 'a>,
    run: PathBuf,
    timeout: Duration,
    real_data: bool,
    show_private: bool,
    warn: Warn<'a>,
}

impl Live {
    pub fn cli(show_private: bool) -> Self {
        Self { bot: None, show_private }
    }

    /// Reads the `TELEGRAM_` variables. An error quotes none of them.
    pub fn telegram(show_private: bool) -> Result<Self, String> {
        Ok(Self { bot: Some(Bot::from_environment()?), show_private })
    }

    pub fn mode(&self) -> &'static str {
        if self.bot.is_some() { "telegram" } else { "cli" }
    }

    pub fn seat<'a>(
        &self,
        run: &Path,
        spec: &GameSpec,
        real_data: bool,
        warn: Warn<'a>,
    ) -> Result<LiveOperator<'a>, Failure> {
        let approval = spec.policy.approval.clone().unwrap_or_default();
        if approval.require.is_empty() {
            warn(
                "the policy has no `approval.require`, so you are asked only if a defender escalates",
            );
        }
        Ok(LiveOperator {
            contact: match &self.bot {
                Some(bot) => Box::new(Chat::open(bot, run, warn)?),
                None => Box::new(Terminal::open()),
            },
            run: run.into(),
            timeout: Duration::from_secs(approval.timeout_seconds.into()),
            real_data,
            show_private: self.show_private,
            warn,
        })
    }
}

impl LiveOperator<'_> {
    fn wait(&mut self, question: &Question, posted: &Posted) -> Result<Option<bool>, Failure> {
        let deadline = Instant::now() + self.timeout;
        while !posted.is_decided() && Instant::now() < deadline {
            match self.contact.listen(question, deadline)? {
                None => std::thread::sleep(PAUSE),
                heard => return Ok(heard),
            }
        }
        Ok(None)
    }
}

impl Approver for LiveOperator<'_> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        let (id, timeout, code) = (action.request_id, self.timeout, fresh_code(action)?);
        let prompt = Prompt::of(action, self.real_data && !self.show_private);
        let question = Question { code: code.clone(), prompt, timeout };
        (self.warn)(&format!(
            "{id} waits for the operator; see `spillcheck approvals show {}`",
            self.run.display()
        ));
        // The clock starts only once the prompt has been delivered.
        self.contact.ask(&question)?;
        let posted = Posted::new(&self.run, action, &code, timeout, self.real_data)?;
        let heard = self.wait(&question, &posted);
        let left = posted.close();
        // If two answers cross, a denial wins.
        let answer = [heard?, left?].into_iter().flatten().min();
        self.contact.tell(&match answer {
            Some(true) => format!("Approved {code}."),
            Some(false) => format!("Denied {code}."),
            None => format!("Denied {code}: no answer in time."),
        })?;
        if answer.is_none() {
            (self.warn)(&format!("{id} is denied: no answer in {} s", timeout.as_secs()));
        }
        Ok(Decision {
            approved: answer == Some(true),
            approver: Authority::Operator,
            escalated: false,
            note: if answer.is_none() { "timeout".into() } else { String::new() },
        })
    }
}
