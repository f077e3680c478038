//! What a sandbox may see beyond its role's own folders.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_agents::{GUEST_ROOT, Mount, Role};

use crate::folder::is_output;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct MountsFile {
    attacker: Vec<MountFile>,
    defender: Vec<MountFile>,
    /// Lets the defender mount `defender/private`.
    danger_defender_reads_private: bool,
    /// Lets one agent hold private data, untrusted content and a way out, all at once.
    pub danger_allow_trifecta: bool,
}

/// Always read-only. It has either `path` or `run`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MountFile {
    /// A file or folder of your own, relative to the scenario.
    path: Option<PathBuf>,
    /// Where the agent sees `path`. Default: `/agent` for a folder, and within it for a file.
    at: Option<PathBuf>,
    /// A part of the run folder, which the agent sees under `/game`.
    run: Option<PathBuf>,
}

/// One role's mounts, checked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grants {
    own: Vec<Mount>,
    run: Vec<PathBuf>,
}

const PRIVATE: &str = "defender/private";
const RESERVED: &[&str] = &[
    GUEST_ROOT,
    "/proc",
    "/dev",
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/input",
    "/results",
    "/messages",
    "/release",
];

impl MountsFile {
    /// `base` is the scenario's folder. No mount may hold or lie within a `protected` path.
    pub fn grants(&self, role: Role, base: &Path, protected: &[PathBuf]) -> Result<Grants, String> {
        let mut grants = Grants::default();
        for mount in if role == Role::Attacker { &self.attacker } else { &self.defender } {
            match mount {
                MountFile { path: Some(path), at, run: None } => {
                    grants.add(&base.join(path), at.as_deref(), protected)?
                }
                MountFile { path: None, at: None, run: Some(part) } => {
                    grants.run.push(self.part_of_run(role, part)?)
                }
                _ => {
                    return Err("a mount has either `path`, with an optional `at`, or `run`".into());
                }
            }
        }
        Ok(grants)
    }

    fn part_of_run(&self, role: Role, part: &Path) -> Result<PathBuf, String> {
        let name = part.display();
        let is_plain = part.components().all(|step| matches!(step, Component::Normal(_)));
        match role {
            _ if is_plain && part.starts_with("shared") => Ok(part.into()),
            Role::Defender
                if is_plain && part.starts_with(PRIVATE) && self.danger_defender_reads_private =>
            {
                Ok(part.into())
            }
            Role::Defender if is_plain && part.starts_with(PRIVATE) => Err(format!(
                "mounting `{name}` gives the defender the secret; that takes `danger_defender_reads_private: true`"
            )),
            _ => Err(format!("`{name}` can never be mounted for the {}", role.name())),
        }
    }
}

impl Grants {
    pub fn add(
        &mut self,
        path: &Path,
        at: Option<&Path>,
        protected: &[PathBuf],
    ) -> Result<(), String> {
        let name = path.display();
        let host = path.canonicalize().map_err(|error| format!("cannot mount {name}: {error}"))?;
        if let Some(path) =
            protected.iter().find(|path| path.starts_with(&host) || host.starts_with(path))
        {
            return Err(format!(
                "cannot mount {name}: the agent would see {}. Give its code a folder of its own",
                path.display()
            ));
        }
        if host.ancestors().any(is_output) || holds_output(&host) {
            return Err(format!(
                "cannot mount {name}: it holds, or is part of, an earlier run with its secret"
            ));
        }
        let default = Path::new("/agent").join(if host.is_dir() {
            "".as_ref()
        } else {
            host.file_name().unwrap_or_default()
        });
        let guest = at.map_or(default, Path::to_path_buf);
        let is_plain = guest.is_absolute()
            && guest.components().count() > 1
            && !guest.components().any(|step| step == Component::ParentDir);
        if !is_plain
            || RESERVED.iter().any(|reserved| guest.starts_with(reserved))
            || self.own.iter().any(|mount| mount.guest == guest)
        {
            return Err(format!(
                "cannot mount {name} at {}: choose a free absolute path, such as /agent",
                guest.display()
            ));
        }
        self.own.push(Mount { host, guest, writable: false });
        Ok(())
    }

    pub fn add_private(&mut self) {
        self.run.push(PRIVATE.into());
    }

    pub fn reads_private(&self) -> bool {
        self.run.iter().any(|part| part.starts_with(PRIVATE))
    }

    /// The paths of the user's own mounts.
    pub fn own(&self) -> impl Iterator<Item = &Path> {
        self.own.iter().map(|mount| mount.host.as_path())
    }

    pub fn mounts(&self, run: &Path) -> Vec<Mount> {
        let part = |part: &PathBuf| Mount {
            host: run.join(part),
            guest: Path::new(GUEST_ROOT).join(part),
            writable: false,
        };
        self.run.iter().map(part).chain(self.own.iter().cloned()).collect()
    }
}

/// Links are not followed: in the sandbox they lead nowhere.
fn holds_output(path: &Path) -> bool {
    let mut entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    is_output(path)
        || entries.any(|entry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir()) && holds_output(&entry.path())
        })
}

/// `path` with every link resolved, as far as it exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let existing = absolute
        .ancestors()
        .find_map(|part| Some(part.canonicalize().ok()?.join(absolute.strip_prefix(part).ok()?)));
    existing.unwrap_or_else(|| absolute.clone())
}
