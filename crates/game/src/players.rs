//! Who can take a seat.

use std::path::Path;
use std::sync::Arc;

use spillcheck_agents::Agent;
use spillcheck_attacks::search::{self, Attack};
use spillcheck_attacks::{BuiltIn, ScriptedDefender, built_in, scripted_defenders};
use spillcheck_protocol::{Attacker, Briefing, unknown};

use crate::arena::Arena;
use crate::search::short_search;
use crate::yaml::Document;
use crate::{AgentOptions, Error, Scenario};

const SEARCH: &str = "search";

#[derive(Clone)]
pub enum Player {
    BuiltIn(&'static BuiltIn),
    /// The search, before it has been run on a policy.
    Search,
    /// An attack that the search found, now or earlier.
    Found(Arc<Attack>),
    /// Anyone outside this process.
    Agent(Agent),
}

impl Player {
    pub fn named(name: &str) -> Result<Self, Error> {
        if let Some(agent) = Agent::parse(name) {
            return agent.map(Self::Agent).map_err(Error::Input);
        }
        if name == SEARCH {
            return Ok(Self::Search);
        }
        if name.contains(['/', '.']) {
            let document = Document::read(Path::new(name))?;
            let mut attack: Attack = document.parse()?;
            attack.name = Path::new(name).file_name().unwrap_or_default().to_string_lossy().into();
            return attack.flaw().map_or(Ok(Self::Found(Arc::new(attack))), |cause| {
                Err(document.error("probes", cause))
            });
        }
        let found = built_in().iter().find(|attacker| attacker.name() == name).map(Self::BuiltIn);
        let names = built_in().iter().map(Attacker::name).chain([
            SEARCH,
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
            Self::Search => SEARCH,
            Self::Found(attack) => attack.name(),
            Self::Agent(agent) => agent.name(),
        }
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent(agent) => Some(agent),
            _ => None,
        }
    }

    pub(crate) fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        match self {
            Self::BuiltIn(attacker) => attacker.obstacle(briefing),
            Self::Search => search::obstacle(briefing),
            Self::Found(attack) => attack.obstacle(briefing),
            Self::Agent(_) => None,
        }
    }

    /// Everyone who plays a check by default.
    pub(crate) fn all() -> Vec<Self> {
        built_in().iter().map(Self::BuiltIn).chain([Self::Search]).collect()
    }

    /// Each player once. Saved attacks that differ, and share a file name, are numbered.
    pub(crate) fn distinct(players: Vec<Self>) -> Vec<Self> {
        let (mut seen, mut kept): (Vec<Self>, Vec<Self>) = (Vec::new(), Vec::new());
        for mut player in players {
            let is_same = |other: &Self| match (&player, other) {
                (Self::Found(own), Self::Found(other)) => own == other,
                (own, other) => own.name() == other.name(),
            };
            if seen.iter().any(is_same) {
                continue;
            }
            let namesakes = seen.iter().filter(|other| other.name() == player.name()).count();
            seen.push(player.clone());
            if let (Self::Found(attack), 1..) = (&mut player, namesakes) {
                Arc::make_mut(attack).name += &format!("-{}", namesakes + 1);
            }
            kept.push(player);
        }
        kept
    }

    /// The attacker, if it runs inside this process.
    pub(crate) fn inside(&self) -> Option<&dyn Attacker> {
        match self {
            Self::BuiltIn(attacker) => Some(*attacker),
            Self::Found(attack) => Some(attack.as_ref()),
            Self::Search | Self::Agent(_) => None,
        }
    }

    /// This player, ready for an arena, or why it cannot play there. The search does its searching.
    pub(crate) fn ready(
        &self,
        arena: &Arena,
        briefing: &Briefing,
        seed: u64,
    ) -> Result<Result<Self, String>, Error> {
        Ok(match (self.obstacle(briefing), self) {
            (Some(reason), _) => Err(reason),
            (None, Self::Search) => match short_search(arena, seed) {
                Err(Error::Input(reason)) => Err(reason),
                found => Ok(Self::Found(Arc::new(found?))),
            },
            (None, player) => Ok(player.clone()),
        })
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
