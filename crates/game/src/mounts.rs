//! What a sandbox may see beyond its role's own folders.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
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
/// These show this machine's processes, with their environments, and its devices.
const KERNEL: &[&str] = &["/proc", "/sys", "/dev"];
const EARLIER_RUN: &str = "it holds, or is part of, an earlier run with its secret";
const RESERVED: &[&str] = &[
    GUEST_ROOT,
    "/proc",
    "/dev",
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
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
        if KERNEL.iter().any(|kernel| host.starts_with(kernel)) {
            return Err(format!("cannot mount {name}: it is the kernel's, not a file of yours"));
        }
        if host.ancestors().any(is_output) {
            return Err(format!("cannot mount {name}: {EARLIER_RUN}"));
        }
        let protected: Vec<_> = protected.iter().filter_map(|path| path.metadata().ok()).collect();
        inspect(&host, &protected).map_err(|cause| format!("cannot mount {name}: {cause}"))?;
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
            || self
                .own
                .iter()
                .any(|mount| mount.guest.starts_with(&guest) || guest.starts_with(&mount.guest))
        {
            return Err(format!(
                "cannot mount {name} at {}: choose a free absolute path, as in --mount PATH:/code, or PATH:PATH for an interpreter",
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

/// Looks through all that a mount would show. Links are not followed: in the sandbox they lead
/// only to what is there already.
fn inspect(path: &Path, protected: &[Metadata]) -> Result<(), String> {
    let name = path.display();
    let unreadable = |error| format!("{name} cannot be checked: {error}");
    let seen = path.symlink_metadata().map_err(unreadable)?;
    if protected.iter().any(|other| (other.dev(), other.ino()) == (seen.dev(), seen.ino())) {
        Err(format!("the agent would see your table or the run folder as {name}"))
    } else if seen.is_file() || seen.is_symlink() {
        Ok(())
    } else if !seen.is_dir() {
        // A read-only mount does not stop a program from talking through these.
        Err(format!("{name} is a socket, pipe or device, and so a way out of the sandbox"))
    } else if is_output(path) {
        Err(EARLIER_RUN.into())
    } else {
        let mut entries = fs::read_dir(path).map_err(unreadable)?;
        entries.try_for_each(|entry| inspect(&entry.map_err(unreadable)?.path(), protected))
    }
}

/// Where `path` will lead once its missing folders are made, with no link or `..` left in it.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    absolute.components().fold(PathBuf::new(), |mut so_far, step| {
        if step == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(step);
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}
