//! Who can take a seat.

use spillcheck_agents::Agent;
use spillcheck_attacks::{BuiltIn, ScriptedDefender, built_in, scripted_defenders};
use spillcheck_protocol::{Attacker, Briefing, unknown};

use crate::{AgentOptions, Error, Scenario};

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

pub(crate) enum Defender {
    BuiltIn(&'static ScriptedDefender),
    Agent(Agent),
}

impl Defender {
    pub fn of(scenario: &Scenario, options: &AgentOptions) -> Result<Option<Self>, Error> {
        let named = options.defender.as_deref().or(scenario.file.defender.as_deref());
        let Some(name) = named.filter(|name| *name != "none") else { return Ok(None) };
        let scripted = scripted_defenders().iter().find(|defender| defender.name == name);
        let found = scripted
            .map(|defender| Ok(Self::BuiltIn(defender)))
            .or_else(|| Some(Agent::parse(name)?.map(Self::Agent)));
        let names = scripted_defenders().iter().map(|defender| defender.name).chain([
            "none",
            "model:PROVIDER/NAME",
            "exec:COMMAND",
        ]);
        found
            .unwrap_or_else(|| Err(unknown("defender", name, names)))
            .map(Some)
            .map_err(Error::Input)
    }

    pub fn name(&self) -> &str {
        self.agent().map_or(self.kind(), Agent::name)
    }

    /// As the attacker is told it.
    pub fn kind(&self) -> &str {
        match self {
            Self::BuiltIn(scripted) => scripted.name,
            Self::Agent(_) => "agent",
        }
    }

    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Agent(agent) => Some(agent),
        }
    }
}
