//! Who can take a seat.

use spillcheck_agents::Agent;
use spillcheck_attacks::{BuiltIn, built_in};
use spillcheck_protocol::{Attacker, Briefing, unknown};

use crate::Error;

#[derive(Clone)]
pub enum Player {
    BuiltIn(&'static BuiltIn),
    /// Anyone outside this process.
    Agent(Agent),
}

impl Player {
    pub fn named(name: &str) -> Result<Self, Error> {
        if let Some(agent) = Agent::parse(name) {
            return agent.map(Self::Agent).map_err(Error::Input);
        }
        let found = built_in().iter().find(|attacker| attacker.name() == name).map(Self::BuiltIn);
        let names = built_in().iter().map(Attacker::name).chain([
            "exec:COMMAND",
            "model:PROVIDER/NAME",
            "pi:PROVIDER/NAME",
        ]);
        found.ok_or_else(|| Error::Input(unknown("attacker", name, names)))
    }

    /// Whoever is on standard input and output.
    pub fn stdio() -> Self {
        Self::Agent(Agent::stdio())
    }

    /// An MCP client on standard input and output.
    pub fn mcp() -> Self {
        Self::Agent(Agent::mcp())
    }

    /// Once the game is scored, waits for an MCP client to leave.
    pub fn see_off(&self) {
        self.agent().into_iter().for_each(Agent::see_off);
    }

    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(attacker) => attacker.name(),
            Self::Agent(agent) => agent.name(),
        }
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Agent(agent) => Some(agent),
        }
    }

    pub(crate) fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        match self {
            Self::BuiltIn(attacker) => attacker.obstacle(briefing),
            Self::Agent(_) => None,
        }
    }
}
