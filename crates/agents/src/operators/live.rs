//! A person decides, at a terminal or over Telegram.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spillcheck_protocol::{Action, Approver, Authority, Decision, Failure, GameSpec};

use super::frontend::{ApprovalRequest, Frontend};
use super::prompt::Prompt;
use super::telegram::{Bot, TelegramChat};
use super::terminal::Terminal;
use super::waiting::{WaitingFolder, fresh_code};
use crate::context::Warn;

const PAUSE: Duration = Duration::from_millis(50);

/// How a person is to be reached.
#[derive(Clone, Debug)]
pub struct Live {
    bot: Option<Bot>,
    show_private: bool,
}

pub struct LiveOperator<'a> {
    frontend: Box<dyn Frontend + 'a>,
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

    pub fn connect<'a>(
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
            frontend: match &self.bot {
                Some(bot) => Box::new(TelegramChat::open(bot, run, warn)?),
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
    fn wait(
        &mut self,
        request: &ApprovalRequest,
        folder: &WaitingFolder,
    ) -> Result<Option<bool>, Failure> {
        let deadline = Instant::now() + self.timeout;
        while !folder.is_decided() && Instant::now() < deadline {
            match self.frontend.poll(request, deadline)? {
                None => std::thread::sleep(PAUSE),
                answer => return Ok(answer),
            }
        }
        Ok(None)
    }
}

impl Approver for LiveOperator<'_> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        let (id, timeout, code) = (action.request_id, self.timeout, fresh_code(action)?);
        let prompt = Prompt::of(action, self.real_data && !self.show_private);
        let request = ApprovalRequest { code: code.clone(), prompt, timeout };
        (self.warn)(&format!(
            "{id} waits for the operator; see `spillcheck approvals show {}`",
            self.run.display()
        ));
        // The clock starts only once the prompt has been delivered.
        self.frontend.ask(&request)?;
        let folder = WaitingFolder::new(&self.run, action, &code, timeout, self.real_data)?;
        let answer = self.wait(&request, &folder);
        let left = folder.close();
        // If two answers cross, a denial wins.
        let answer = [answer?, left?].into_iter().flatten().min();
        self.frontend.notify(&match answer {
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
