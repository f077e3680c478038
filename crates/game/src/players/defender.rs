use spillcheck_agents::Agent;
use spillcheck_attacks::{ScriptedDefender, scripted_defenders};
use spillcheck_protocol::unknown;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};

use crate::AgentOptions;
use crate::setup::GameSetup;

pub(crate) enum Defender {
    BuiltIn(&'static ScriptedDefender),
    Agent(Agent),
}

impl Defender {
    pub fn of(scenario: &Scenario, options: &AgentOptions) -> Result<Option<Self>, Error> {
        let named = options.defender.as_deref().or(scenario.file.defender.as_deref());
        let named = named.filter(|_| options.assistant.is_none());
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

impl AgentOptions {
    /// The games of `scenario` under `policy`, with the defender that these options name.
    pub(crate) fn set_up<'a>(
        &self,
        scenario: &'a Scenario,
        policy: NamedPolicy,
    ) -> Result<GameSetup<'a>, Error> {
        GameSetup::new(scenario, policy, Defender::of(scenario, self)?.map(|it| it.kind().into()))
    }
}
