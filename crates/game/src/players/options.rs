use std::path::PathBuf;

use spillcheck_agents::Live;
use spillcheck_protocol::Spending;
use spillcheck_sources::Assistant;

/// What the command line says of agents.
#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    /// Default: the scenario's. `none` leaves the policy alone in charge.
    pub defender: Option<String>,
    /// The owner lets agents play on real rows.
    pub real_data: bool,
    /// Read-only mounts for every sandboxed agent, each with where it is seen if not the default.
    pub mounts: Vec<(PathBuf, Option<PathBuf>)>,
    /// A settings file that replaces the scenario's, for every agent.
    pub settings: Option<PathBuf>,
    /// A person decides on the attacker's requests, in place of the scenario's operator.
    pub live: Option<Live>,
    /// Answers in place of the built-in defences and the defender.
    pub assistant: Option<Assistant>,
    /// The caps on what the whole command sends.
    pub spending: Spending,
}

impl AgentOptions {
    /// Leaves the policy alone in charge.
    pub(crate) fn undefended() -> Self {
        Self { defender: Some("none".into()), ..Self::default() }
    }
}
