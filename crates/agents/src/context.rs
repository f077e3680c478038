use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use spillcheck_protocol::Tokens;

use crate::Settings;

/// Where an agent sees its parts of the run folder.
pub const GUEST_ROOT: &str = "/game";

/// A file or folder of this machine, and where the sandbox sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: PathBuf,
    pub writable: bool,
}

/// Prints a warning for the owner.
pub(crate) type Warn<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Attacker,
    Defender,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Attacker => "attacker",
            Self::Defender => "defender",
        }
    }
}

/// All that the host grants one agent for one game.
pub struct AgentContext<'a> {
    pub role: Role,
    /// Names its logs: `audit/<label>.session.jsonl` and so on.
    pub label: &'a str,
    /// The run folder, as an absolute path.
    pub run: PathBuf,
    pub prompt: &'a str,
    pub settings: &'a Settings,
    /// What a sandbox sees beyond its role's own folders.
    pub mounts: Vec<Mount>,
    /// Paths that must not show through the system's own folders either.
    pub hidden: Vec<PathBuf>,
    /// A model has no files, so a private mount that it was granted comes as text.
    pub private_table: Option<String>,
    /// Tells the owner of a retry.
    pub warn: Warn<'a>,
    pub tokens: &'a Mutex<Tokens>,
}

impl AgentContext<'_> {
    pub(crate) fn log_path(&self, ending: &str) -> PathBuf {
        self.run.join(format!("audit/{}.{ending}", self.label))
    }

    pub(crate) fn spend(&self, tokens: Tokens) {
        let mut total = self.tokens.lock().unwrap_or_else(PoisonError::into_inner);
        *total = *total + tokens;
        self.settings.spending.add_tokens(tokens.total());
    }
}
