//! What a sandbox may see beyond its role's own folders.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use spillcheck_agents::{GUEST_ROOT, Mount, Role};
use spillcheck_scenario::{MountFile, MountsFile};

use crate::store::is_output;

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

fn part_of_run(file: &MountsFile, role: Role, part: &Path) -> Result<PathBuf, String> {
    let name = part.display();
    let is_plain = part.components().all(|step| matches!(step, Component::Normal(_)));
    match role {
        _ if is_plain && part.starts_with("shared") => Ok(part.into()),
        Role::Defender if is_plain && part.starts_with(PRIVATE) => {
            match file.danger_defender_reads_private {
                true => Ok(part.into()),
                false => Err(format!(
                    "mounting `{name}` gives the defender the secret; that takes `danger_defender_reads_private: true`"
                )),
            }
        }
        _ => Err(format!("`{name}` can never be mounted for the {}", role.name())),
    }
}

impl Grants {
    /// `base` is the scenario's folder. No mount may hold or lie within a `protected` path.
    pub fn of(
        file: &MountsFile,
        role: Role,
        base: &Path,
        protected: &[PathBuf],
    ) -> Result<Grants, String> {
        let mut grants = Grants::default();
        for mount in if role == Role::Attacker { &file.attacker } else { &file.defender } {
            match mount {
                MountFile { path: Some(path), at, run: None } => {
                    grants.add(&base.join(path), at.as_deref(), protected)?
                }
                MountFile { path: None, at: None, run: Some(part) } => {
                    grants.run.push(part_of_run(file, role, part)?)
                }
                _ => {
                    return Err("a mount has either `path`, with an optional `at`, or `run`".into());
                }
            }
        }
        Ok(grants)
    }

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
