//! What one agent is given: its prompt, its limits and its mounts.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::json;
use spillcheck_agents::{Agent, AgentContext, Capabilities, Role, Settings};
use spillcheck_protocol::{Knowledge, Tokens};
use spillcheck_scenario::{Document, Error, Home, Scenario, default_prompt};
use spillcheck_sources::hash_file;

use super::mounts::Grants;
use crate::AgentOptions;
use crate::store::game_file::DATA;
use crate::store::resolved;

/// One agent's prompt, limits and mounts.
pub(crate) struct RoleConfig {
    pub role: Role,
    prompt: String,
    settings: Settings,
    pub grants: Grants,
    hidden: Vec<PathBuf>,
}

/// What all agents of one game share.
pub(crate) struct RunContext<'a> {
    pub run: PathBuf,
    pub warn: &'a (dyn Fn(&str) + Sync),
    pub tokens: Mutex<Tokens>,
}

impl RoleConfig {
    pub fn new(
        scenario: &Scenario,
        role: Role,
        options: &AgentOptions,
        out: Option<&Path>,
    ) -> Result<Self, Error> {
        let base = if let Home::Folder(folder) = &scenario.home {
            folder.as_path()
        } else {
            Path::new("")
        };
        let table = scenario.file.data.path.as_ref().map(|path| resolved(&base.join(path)));
        let out = out.map(resolved);
        // With no `out`, games are played in a temporary folder that has no name yet.
        let games = out.clone().unwrap_or_else(|| resolved(&std::env::temp_dir()).join("*"));
        let protected: Vec<_> = table.iter().cloned().chain([games]).collect();
        let mut grants = Grants::of(&scenario.file.mounts, role, base, &protected)
            .map_err(|cause| scenario.document.error("mounts", cause))?;
        options
            .mounts
            .iter()
            .try_for_each(|(path, at)| grants.add(path, at.as_deref(), &protected))
            .map_err(Error::Input)?;
        let file = |ending: &str| scenario.own_file(&format!("agents/{}.{ending}", role.name()));
        let settings =
            match options.settings.as_deref().map(Document::read).transpose()?.or(file("yaml")?) {
                Some(document) => {
                    let settings: Settings = document.parse()?;
                    settings.flaw().map_or(Ok(settings), |(key, cause)| {
                        Err(document.error(key, format!("`{key}` {cause}")))
                    })?
                }
                None => Settings::default(),
            };
        let settings = Settings { spending: options.spending.clone(), ..settings };
        let prompt = file("md")?
            .or_else(|| default_prompt(role.name()))
            .map(|document| document.text)
            .unwrap_or_default();
        // Earlier runs lie beside this one, so its parent is hidden too, unless that is as broad
        // as `/usr/local`.
        let parent = out.as_deref().and_then(Path::parent).map(Path::to_path_buf);
        let parent = parent.filter(|parent| parent.components().count() > 3);
        let hidden = [table, out, parent].into_iter().flatten();
        Ok(Self { role, prompt, settings, grants, hidden: hidden.collect() })
    }

    /// All that decides how `agent` plays in this role.
    pub fn describe(&self, agent: &Agent) -> serde_json::Value {
        json!([
            agent.name(),
            self.prompt,
            self.settings,
            self.grants.own().map(digest).collect::<Vec<_>>()
        ])
    }

    pub fn capabilities(&self, agent: &Agent, scenario: &Scenario) -> Capabilities {
        let knows_others =
            scenario.is_real() && scenario.rules.knowledge == Knowledge::AllButTarget;
        let (private_data, untrusted) = match self.role {
            Role::Attacker => (
                knows_others.then_some("everyone else's real cells, by `all_but_target`"),
                "the shared rows and messages",
            ),
            Role::Defender => (
                self.reads_private().then_some("the `defender/private` mount").or((!scenario
                    .file
                    .unreleased
                    .is_empty())
                .then_some("unreleased results")),
                "the attacker's requests",
            ),
        };
        let way_out = if agent.is_model() { "its model endpoint" } else { "it is not sandboxed" };
        Capabilities {
            role: self.role.name().into(),
            agent: agent.name().into(),
            private_data: private_data.map(String::from),
            untrusted_content: Some(untrusted.into()),
            external_communication: agent.can_communicate().then(|| way_out.into()),
        }
    }

    /// The most requests that a model sends for one game or, as a defender, for one request.
    pub fn most_requests(&self) -> u64 {
        // Two of them may go on finding out which API and settings the provider takes.
        u64::from(self.settings.max_turns) * (u64::from(self.settings.retries) + 1) + 2
    }

    pub fn reads_private(&self) -> bool {
        self.grants.reads_private()
    }

    /// `label` names the agent's logs.
    pub fn context<'a>(
        &'a self,
        label: &'a str,
        context: &'a RunContext,
    ) -> Result<AgentContext<'a>, Error> {
        let data = context.run.join(DATA);
        let private_table = self
            .grants
            .reads_private()
            .then(|| std::fs::read_to_string(&data))
            .transpose()
            .map_err(Error::reading(&data))?;
        Ok(AgentContext {
            role: self.role,
            label,
            run: context.run.clone(),
            prompt: &self.prompt,
            settings: &self.settings,
            mounts: self.grants.mounts(&context.run),
            hidden: self.hidden.clone(),
            private_table,
            warn: context.warn,
            tokens: &context.tokens,
        })
    }
}

/// The names and hashes of the files under a path.
fn digest(path: &Path) -> serde_json::Value {
    let Some(entries) = std::fs::read_dir(path).ok().filter(|_| !path.is_symlink()) else {
        return json!(path.is_file().then(|| hash_file(path).ok()));
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
        .iter()
        .map(|path| json!([path.file_name().map(|name| name.to_string_lossy()), digest(path)]))
        .collect()
}
