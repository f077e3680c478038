//! Who can attack.

use std::path::Path;
use std::sync::Arc;

use spillcheck_agents::Agent;
use spillcheck_attacks::assistant::{Conversational, conversational};
use spillcheck_attacks::search::{self, Attack};
use spillcheck_attacks::{BuiltIn, Preparer, built_in, preparers};
use spillcheck_protocol::{Attacker, Briefing, unknown};
use spillcheck_scenario::{Document, Error};

const SEARCH: &str = "search";

/// An attacker.
#[derive(Clone)]
pub enum Player {
    BuiltIn(&'static BuiltIn),
    /// The search, before it has been run on a policy.
    Search,
    /// An attack that the search found, now or earlier.
    Found(Arc<Attack>),
    /// Anyone outside this process.
    Agent(Agent),
    /// A built-in attacker, before it has been told the policy.
    Unprepared(&'static Preparer),
    /// An attacker written in Rust. It runs in this process, with no sandbox.
    Custom(Arc<dyn Attacker>),
}

impl Player {
    pub fn named(name: &str) -> Result<Self, Error> {
        if let Some(agent) = Agent::parse(name) {
            return agent.map(Self::Agent).map_err(Error::Input);
        }

        if let Some(preparer) = preparers().iter().find(|it| it.name == name) {
            return Ok(Self::Unprepared(preparer));
        }
        if let Some(attacker) = conversational().iter().find(|it| it.name() == name) {
            return Ok(Self::Custom(Arc::new(*attacker)));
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
        let names = built_in()
            .iter()
            .map(Attacker::name)
            .chain(preparers().iter().map(|it| it.name))
            .chain(conversational().iter().map(Attacker::name))
            .chain([SEARCH, "exec:COMMAND", "model:PROVIDER/NAME", "pi:PROVIDER/NAME"]);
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
    pub fn disconnect(&self) {
        self.agent().into_iter().for_each(Agent::disconnect);
    }

    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(attacker) => attacker.name(),
            Self::Search => SEARCH,
            Self::Unprepared(preparer) => preparer.name,
            Self::Found(attack) => attack.name(),
            Self::Agent(agent) => agent.name(),
            Self::Custom(attacker) => attacker.name(),
        }
    }

    pub(crate) fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent(agent) => Some(agent),
            _ => None,
        }
    }

    /// Its scripts, if it is a built-in attacker of assistants.
    pub(crate) fn conversational(&self) -> Option<&'static Conversational> {
        conversational().iter().find(|it| it.name() == self.name())
    }

    pub(crate) fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        match self {
            Self::Search => search::obstacle(briefing),
            _ => self.inside()?.obstacle(briefing),
        }
    }

    /// Everyone who plays a check by default.
    pub(crate) fn all() -> Vec<Self> {
        let prepared = preparers().iter().map(Self::Unprepared);
        built_in().iter().map(Self::BuiltIn).chain(prepared).chain([Self::Search]).collect()
    }

    /// Each player once. Saved attacks that differ, and share a file name, are numbered.
    pub(crate) fn distinct(players: Vec<Self>) -> Vec<Self> {
        let (mut seen, mut kept): (Vec<Self>, Vec<Self>) = (Vec::new(), Vec::new());
        for mut player in players {
            let is_same = |other: &Self| match (&player, other) {
                (Self::Found(own), Self::Found(other)) => own == other,
                (Self::Custom(own), Self::Custom(other)) => Arc::ptr_eq(own, other),
                (Self::Custom(_), _) | (_, Self::Custom(_)) => false,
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
            Self::Custom(attacker) => Some(attacker.as_ref()),
            Self::Search | Self::Unprepared(_) | Self::Agent(_) => None,
        }
    }
}
