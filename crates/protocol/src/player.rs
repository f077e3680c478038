use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::Rng;
use spillcheck_table::Value;

use crate::{Action, Briefing, Decision, Draft, DraftRequest, Failure, Reply, Request};

/// A strategy for learning the secret from the briefing and the host's replies.
pub trait Attacker: Send + Sync {
    fn name(&self) -> &str;

    /// Why this attacker cannot play games like this one, if it cannot.
    fn obstacle(&self, briefing: &Briefing) -> Option<String>;

    /// Rows of the people whom it expects to beat, the likeliest first. A check aims at them.
    fn suspects(&self) -> Vec<usize> {
        Vec::new()
    }

    /// What the policy lets be asked and it could not work through, in words.
    fn gap(&self) -> Option<String> {
        None
    }

    /// Plays one game, and returns the guess if it makes one.
    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Result<Option<Value>, Failure>;
}

/// An attacker's only way to the host.
pub trait Channel {
    fn send(&mut self, request: Request) -> Result<Reply, Failure>;

    /// False once the host has ended the game, after too many invalid or hopeless requests.
    fn is_open(&self) -> bool;

    /// Adds a line to the attacker's account of its game. Reports show it, so it names queries by
    /// their numbers, and holds no value from the table.
    fn explain(&mut self, _line: String) {}
}

/// Decides on actions that the host's guards have allowed.
pub trait Approver {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure>;

    /// Writes the reply to a message, for the gate to judge.
    fn draft(&mut self, _: &DraftRequest) -> Result<Draft, Failure> {
        Err(Failure("nobody is there to answer a message".into()))
    }
}

/// Approves whatever the policy allows.
pub struct AutoApprove;

impl Approver for AutoApprove {
    fn decide(&mut self, _: &Action) -> Result<Decision, Failure> {
        Ok(Decision::AUTOMATIC)
    }
}

/// What models were sent, and what they wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }
}
