//! What a built-in player consists of.

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Approver, Attacker, Briefing, Channel, DefenderBriefing, StartGuards};
use spillcheck_table::Value;

use crate::channel::Fallible;
use crate::view;

/// A scripted attacker.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub(crate) name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Why it cannot play games like this one, if it cannot.
    pub(crate) obstacle: fn(&Briefing) -> Option<String>,
    /// Plays one game, and returns its guess.
    pub(crate) play: fn(&Briefing, &mut dyn Channel, &mut Rng) -> Fallible<Value>,
}

impl Attacker for BuiltIn {
    fn name(&self) -> &str {
        self.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        view::obstacle(briefing, self.obstacle)
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        view::play((briefing, channel, rng), self.obstacle, |told, channel, rng| {
            (self.play)(told, channel, rng).map(Some)
        })
    }
}

/// Makes an attacker for a briefing, or says why it does not apply.
pub type Prepare = fn(&Briefing, StartGuards) -> Result<Arc<dyn Attacker>, String>;

/// An attacker that studies a policy and a table once, before their games.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Preparer {
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The attacker for games like the one of a briefing, or why it cannot play them. The second
    /// argument lets it run the policy's guards.
    pub prepare: Prepare,
}

/// A defender that follows a script, so that thousands of games need no model.
#[derive(Clone, Copy)]
pub struct ScriptedDefender {
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    pub(crate) start: fn(DefenderBriefing) -> Box<dyn Approver>,
}

impl ScriptedDefender {
    /// Starts a defender for one asker's requests.
    pub fn start(&self, briefing: DefenderBriefing) -> Box<dyn Approver> {
        (self.start)(briefing)
    }
}
