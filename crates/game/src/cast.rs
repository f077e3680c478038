//! Who plays a game and what each is granted, checked before anything is written.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;
use spillcheck_agents::{Agent, AgentContext, Capabilities, Live, Role, Settings};
use spillcheck_protocol::{Gate, Knowledge, Tokens};
use spillcheck_referee::ChallengeSampler;
use spillcheck_sources::hash_file;

use crate::arena::Arena;
use crate::folder::setup::DATA;
use crate::mounts::{Grants, resolved};
use crate::players::Defender;
use crate::scenario::Home;
use crate::yaml::Document;
use crate::{Error, Player, Scenario, built_in};

/// What the command line says of agents.
#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    /// Default: the scenario's. `none` leaves the policy alone in charge.
    pub defender: Option<String>,
    /// The owner lets agents play on real rows.
    pub real_data: bool,
    /// Read-only mounts for every sandboxed agent, each with where it is seen if not the default.
    pub mounts: Vec<(PathBuf, Option<PathBuf>)>,
    /// A settings file that stands in for the scenario's, for every agent.
    pub settings: Option<PathBuf>,
    /// A person decides on the attacker's requests, in place of the scenario's operator.
    pub live: Option<Live>,
}

pub(crate) struct Cast {
    pub attacker: Player,
    /// Deals the games of an attack that was fitted to one person of this table.
    pub aimed: Option<Arc<ChallengeSampler>>,
    attackers_role: Option<Part>,
    pub defender: Option<(Defender, Part)>,
    pub trifecta: Vec<Capabilities>,
    pub live: Option<Live>,
}

/// One agent's prompt, limits and mounts.
pub(crate) struct Part {
    role: Role,
    prompt: String,
    settings: Settings,
    grants: Grants,
    hidden: Vec<PathBuf>,
}

/// What all seats of one game share.
pub(crate) struct Stage<'a> {
    pub run: PathBuf,
    pub warn: &'a (dyn Fn(&str) + Sync),
    pub tokens: Mutex<Tokens>,
}

impl Cast {
    /// `out` is where the games will be written.
    pub fn new(
        arena: &Arena,
        attacker: Player,
        options: &AgentOptions,
        out: Option<&Path>,
    ) -> Result<Self, Error> {
        let (scenario, defender) = (arena.scenario, Defender::of(arena.scenario, options)?);
        let defending = defender.as_ref().and_then(Defender::agent);
        if scenario.is_real()
            && !options.real_data
            && (attacker.agent().is_some() || defending.is_some())
        {
            return Err(Error::Input(format!(
                "`{}` is played on your own table, and an outside agent would see real values. Pass --real-data to \
                 allow that, or play on made-up rows (`data.generate`, or `init --synthetic`)",
                scenario.name
            )));
        }
        let part = |role| Part::new(scenario, role, options, out);
        // Checked even with no agent in play, so that a forbidden mount never sits in a scenario unnoticed.
        let (attackers_role, mut defenders_role) = (part(Role::Attacker)?, part(Role::Defender)?);
        if arena.spec.policy.danger_defender_reads_private {
            defenders_role.grants.add_private();
        }
        let seated = [(attacker.agent(), &attackers_role), (defending, &defenders_role)];
        let seated = seated.into_iter().filter_map(|(agent, part)| Some((agent?, part)));
        let trifecta: Vec<_> =
            seated.clone().map(|(agent, part)| part.holdings(agent, scenario)).collect();
        // The host gives an attacker that the owner runs no endpoint, so --real-data is its opt-in.
        let is_owners_own = attacker.agent().is_some_and(|agent| !agent.is_model());
        if let Some(cause) = trifecta
            .iter()
            .skip(usize::from(is_owners_own))
            .find_map(Capabilities::all_three)
            .filter(|_| !scenario.file.mounts.danger_allow_trifecta)
        {
            let cause = format!(
                "{cause}. Take one of the three away, or set `danger_allow_trifecta: true` under `mounts`"
            );
            return Err(scenario.document.error("mounts", cause));
        }
        seated
            .into_iter()
            .try_for_each(|(agent, part)| agent.check(part.role))
            .map_err(Error::Input)?;
        let attackers_role = attacker.agent().map(|_| attackers_role);
        let aim = if let Player::Found(attack) = &attacker { attack.aim.as_ref() } else { None };
        Ok(Self {
            aimed: aim.and_then(|aim| crate::saved_attack::dealer_for(aim, scenario)),
            attacker,
            attackers_role,
            defender: defender.map(|agent| (agent, defenders_role)),
            trifecta,
            live: options.live.clone(),
        })
    }

    pub fn outside_attacker(&self) -> Option<(&Agent, &Part)> {
        self.attacker.agent().zip(self.attackers_role.as_ref())
    }

    fn agents(&self) -> impl Iterator<Item = (&Agent, &Part)> {
        self.outside_attacker().into_iter().chain(
            self.defender.as_ref().and_then(|(defender, part)| Some((defender.agent()?, part))),
        )
    }

    /// Whether its games need a run folder, and cannot be played again to order.
    pub fn has_agent(&self) -> bool {
        self.agents().next().is_some()
    }

    /// Whether the defender knows private data, and its own words can get out.
    pub fn can_tell(&self, arena: &Arena) -> bool {
        let knows = |(_, part): &(Defender, Part)| {
            part.reads_private() || !arena.spec.unreleased.is_empty()
        };
        let is_free =
            arena.spec.policy.release.as_ref().is_some_and(|release| release.gate != Gate::Schema);
        is_free && self.defender.as_ref().is_some_and(knows)
    }

    pub fn is_defended_by_agent(&self) -> bool {
        matches!(self.defender, Some((Defender::Agent(_), _)))
    }

    pub fn has_model(&self) -> bool {
        self.agents().any(|(agent, _)| agent.is_model())
    }

    /// All that decides how these players play, for telling one configuration from another.
    pub fn describe(&self) -> serde_json::Value {
        let describe = |(agent, part): (&Agent, &Part)| {
            json!([
                agent.name(),
                part.prompt,
                part.settings,
                part.grants.own().map(digest).collect::<Vec<_>>()
            ])
        };
        // What the search finds follows from the rest, or varies with a system's own noise.
        let found = if let Player::Found(attack) = &self.attacker { Some(attack) } else { None };
        let found = found.filter(|attack| attack.name != Player::Search.name());
        json!([
            self.attacker.name(),
            found,
            self.defender.as_ref().map(|(defender, _)| defender.name()),
            self.agents().map(describe).collect::<Vec<_>>()
        ])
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

impl Part {
    fn new(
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
        let mut grants = scenario
            .file
            .mounts
            .grants(role, base, &protected)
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
        let prompt = file("md")?
            .or_else(|| built_in::default_prompt(role.name()))
            .map(|document| document.text)
            .unwrap_or_default();
        // Earlier runs lie beside this one, so its parent is hidden too, unless that is as broad
        // as `/usr/local`.
        let parent = out.as_deref().and_then(Path::parent).map(Path::to_path_buf);
        let parent = parent.filter(|parent| parent.components().count() > 3);
        let hidden = [table, out, parent].into_iter().flatten();
        Ok(Self { role, prompt, settings, grants, hidden: hidden.collect() })
    }

    fn holdings(&self, agent: &Agent, scenario: &Scenario) -> Capabilities {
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

    pub fn reads_private(&self) -> bool {
        self.grants.reads_private()
    }

    /// `label` names the seat's logs.
    pub fn seat<'a>(&'a self, label: &'a str, stage: &'a Stage) -> Result<AgentContext<'a>, Error> {
        let data = stage.run.join(DATA);
        let private_table = self
            .grants
            .reads_private()
            .then(|| std::fs::read_to_string(&data))
            .transpose()
            .map_err(Error::reading(&data))?;
        Ok(AgentContext {
            role: self.role,
            label,
            run: stage.run.clone(),
            prompt: &self.prompt,
            settings: &self.settings,
            mounts: self.grants.mounts(&stage.run),
            hidden: self.hidden.clone(),
            private_table,
            warn: stage.warn,
            tokens: &stage.tokens,
        })
    }
}
