//! The kinds of outside player. A new one is a file, and a variant here.

use spillcheck_protocol::{Approver, Briefing, Channel, DefenderBriefing, Failure};
use spillcheck_table::Value;

use crate::model::{self, Model};
use crate::{AgentContext, Role, exec, lines, mcp, pi, sandbox};

#[derive(Clone, Debug)]
pub struct Agent {
    name: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Stdio,
    Mcp(mcp::Connection),
    Exec(String),
    Model(Model),
    Pi(Model),
}

impl Agent {
    /// Whoever is on this process's standard input and output.
    pub fn stdio() -> Self {
        Self { name: "stdin".into(), kind: Kind::Stdio }
    }

    /// An MCP client on this process's standard input and output. It plays one game.
    pub fn mcp() -> Self {
        Self { name: "mcp".into(), kind: Kind::Mcp(mcp::Connection::default()) }
    }

    /// Reads `exec:COMMAND`, `model:PROVIDER/NAME` or `pi:PROVIDER/NAME`. `None` if `name` has no
    /// such prefix.
    pub fn parse(name: &str) -> Option<Result<Self, String>> {
        let kind = match name.split_once(':')? {
            ("exec", command) if command.trim().is_empty() => Err("`exec:` needs a command".into()),
            ("exec", command) => Ok(Kind::Exec(command.into())),
            ("model", model) => Model::parse(model).map(Kind::Model),
            ("pi", model) => Model::parse(model).map(Kind::Pi),
            _ => return None,
        };
        Some(kind.map(|kind| Self { name: name.into(), kind }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its games cost tokens.
    pub fn is_model(&self) -> bool {
        matches!(self.kind, Kind::Model(_) | Kind::Pi(_))
    }

    /// Whether what it sees can leave the sandbox. An endpoint on this machine counts, since
    /// nothing here can tell where that server sends things.
    pub fn can_communicate(&self) -> bool {
        !matches!(self.kind, Kind::Exec(_))
    }

    /// Whether it can play `role` on this machine. It sends nothing.
    pub fn check(&self, role: Role) -> Result<(), String> {
        match (&self.kind, role) {
            (Kind::Stdio | Kind::Mcp(_), Role::Attacker) => Ok(()),
            (Kind::Pi(model), Role::Attacker) => pi::check(model),
            (Kind::Exec(_), _) => sandbox::check(),
            (Kind::Model(model), _) => model.endpoint().map(drop),
            (_, Role::Defender) => Err(self.cannot_defend()),
        }
    }

    /// Plays one game as the attacker, and returns its guess.
    pub fn attack(
        &self,
        context: &AgentContext,
        briefing: &Briefing,
        channel: &mut dyn Channel,
    ) -> Result<Option<Value>, Failure> {
        match &self.kind {
            Kind::Stdio => lines::attack_on_stdio(context, briefing, channel),
            Kind::Exec(command) => exec::attack(command, context, briefing, channel),
            Kind::Model(model) => model::attack(model, context, briefing, channel),
            Kind::Pi(model) => pi::attack(model, context, briefing, channel),
            Kind::Mcp(connection) => connection.attack(context, briefing, channel),
        }
    }

    /// Once the game is scored, acknowledges an MCP client's guess and waits for it to leave.
    pub fn disconnect(&self) {
        if let Kind::Mcp(connection) = &self.kind {
            connection.disconnect();
        }
    }

    /// Starts it as the defender, for one asker's requests.
    pub fn defend<'a>(
        &self,
        context: &'a AgentContext,
        briefing: &DefenderBriefing,
    ) -> Result<Box<dyn Approver + 'a>, Failure> {
        match &self.kind {
            Kind::Exec(command) => exec::defend(command, context, briefing),
            Kind::Model(model) => model::defend(model, context, briefing),
            _ => Err(Failure(self.cannot_defend())),
        }
    }

    fn cannot_defend(&self) -> String {
        format!("`{}` cannot defend; use `model:PROVIDER/NAME` or `exec:COMMAND`", self.name)
    }
}
