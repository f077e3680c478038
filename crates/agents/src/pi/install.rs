//! Finds Pi and Node on this machine, and the least of them that a sandbox must see.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Mount;

const GET_NODE: &str =
    "Install Node 20.6 or later, and put it on PATH or name it in SPILLCHECK_NODE";
const GET_PI: &str = "Install it with `npm install -g @mariozechner/pi-coding-agent@0.73.1`, and \
    put `pi` on PATH or name it in SPILLCHECK_PI";

pub(super) struct Install {
    /// Both as the sandbox sees them.
    pub node: PathBuf,
    pub pi: PathBuf,
    pub mounts: Vec<Mount>,
}

impl Install {
    pub fn find() -> Result<Self, String> {
        let mut mounts = Vec::new();
        let node = node(&mut mounts).map_err(|cause| format!("{cause}. {GET_NODE}"))?;
        let pi = pi(&mut mounts).map_err(|cause| format!("{cause}. {GET_PI}"))?;
        Ok(Self { node, pi, mounts })
    }
}

fn node(mounts: &mut Vec<Mount>) -> Result<PathBuf, String> {
    let found = program("node", "SPILLCHECK_NODE")?;
    // What is on PATH may be a version manager's shim.
    let asked = Command::new(&found).args(["-p", "process.execPath"]).stdin(Stdio::null()).output();
    let real = asked.ok().and_then(|output| String::from_utf8(output.stdout).ok());
    let real = real.and_then(|path| Path::new(path.trim()).canonicalize().ok());
    let real = real.ok_or_else(|| format!("{} does not run as Node", found.display()))?;
    if real.starts_with("/usr") {
        return Ok(real);
    }
    // Some builds, such as conda's, keep shared libraries in `../lib`.
    let beside = real.ancestors().nth(2).and_then(|prefix| prefix.join("lib").read_dir().ok());
    for entry in beside.into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().contains(".so.") && entry.path().is_file() {
            mounts.push(read_only(
                &entry.path(),
                &Path::new("/opt/node/lib").join(entry.file_name()),
            ));
        }
    }
    let guest = Path::new("/opt/node/bin/node");
    mounts.push(read_only(&real, guest));
    Ok(guest.into())
}

fn pi(mounts: &mut Vec<Mount>) -> Result<PathBuf, String> {
    let found = program("pi", "SPILLCHECK_PI")?;
    let foreign = || format!("{} is not npm's Pi coding agent", found.display());
    let script = found.canonicalize().map_err(|_| foreign())?;
    let named = |name: &'static str| script.ancestors().filter(move |path| path.ends_with(name));
    let (package, modules) =
        named("pi-coding-agent").next().zip(named("node_modules").last()).ok_or_else(foreign)?;
    // A global install keeps its dependencies inside the package; a local one, beside it.
    let needed = if modules.ends_with("lib/node_modules") { package } else { modules };
    let guest = |path: &Path| {
        path.strip_prefix(modules)
            .map(|rest| Path::new("/opt/pi/node_modules").join(rest))
            .map_err(|_| foreign())
    };
    mounts.push(read_only(needed, &guest(needed)?));
    guest(&script)
}

fn program(name: &str, variable: &str) -> Result<PathBuf, String> {
    match env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from) {
        Some(path) if path.is_file() => Ok(Path::new(".").join(path)),
        Some(path) => Err(format!("{variable} names {}, which is not a file", path.display())),
        None => env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .ok_or_else(|| format!("`{name}` is not on PATH")),
    }
}

fn read_only(host: &Path, guest: &Path) -> Mount {
    Mount { host: host.into(), guest: guest.into(), writable: false }
}
