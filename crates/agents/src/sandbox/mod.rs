//! A bubblewrap sandbox: no network, no capabilities, a clean environment, and only the mounts
//! that the agent's context grants.

mod process;
mod usage;
mod watchdog;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use spillcheck_protocol::Failure;

use crate::jsonl::failed;
use crate::{AgentContext, GUEST_ROOT, Mount, Role};
pub(crate) use process::{Output, Process};

const ISOLATION: &[&str] = &[
    "--unshare-all",
    "--unshare-user",
    // In a user namespace of its own making, a program would have capabilities again.
    "--disable-userns",
    "--uid",
    "65534",
    "--gid",
    "65534",
    "--hostname",
    "sandbox",
    "--die-with-parent",
    "--new-session",
    "--clearenv",
    "--cap-drop",
    "ALL",
];
/// Programs and libraries. The rest of `/etc` stays out, since root's agent could read all of it.
const SYSTEM: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];
/// Bounds a burst of forks between two measurements. bash spells it `-u`, and dash `-p`.
const LIMIT_THREADS: &str = "{ ulimit -u 1024 || ulimit -p 1024; } 2>/dev/null";
const HOW_TO_GET: &str = "Install bubblewrap 0.8 or later (`apt-get install bubblewrap`, or your system's equivalent); it needs \
    Linux with user namespaces allowed. `spillcheck play` takes an attacker without a sandbox";

/// What bubblewrap says where AppArmor leaves a new user namespace without rights.
const APPARMOR_SIGNS: [&str; 2] = ["RTM_NEWADDR", "uid map: Permission denied"];
const APPARMOR: &str = "AppArmor does this on Ubuntu 24.04 and on GitHub's runners. Give /usr/bin/bwrap an AppArmor \
    profile with `userns,` or, on a throwaway machine, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`";

/// Whether a sandbox can start here. There is no falling back to running without one.
pub(crate) fn check() -> Result<(), String> {
    let output = base().args(["--", "/bin/sh", "-c", ":"]).stdin(Stdio::null()).output();
    match output {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            let is_apparmor = APPARMOR_SIGNS.iter().any(|sign| said.contains(sign));
            let advice = if is_apparmor { APPARMOR } else { HOW_TO_GET };
            Err(format!("the sandbox does not start ({}). {advice}", said.trim()))
        }
        Err(error) => Err(format!("there is no sandbox (`bwrap`: {error}). {HOW_TO_GET}")),
    }
}

fn base() -> Command {
    let mut command = Command::new("bwrap");
    // bubblewrap is process 1 inside, and its own environment can be read there.
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).args(ISOLATION);
    for path in SYSTEM {
        match std::fs::read_link(path) {
            Ok(target) => command.arg("--symlink").arg(target).arg(path),
            Err(_) => command.args(["--ro-bind-try", path, path]),
        };
    }
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    command
}

pub(crate) struct Sandbox<'a> {
    context: &'a AgentContext<'a>,
    pub mounts: Vec<Mount>,
    pub env: Vec<(&'static str, OsString)>,
}

impl<'a> Sandbox<'a> {
    pub fn new(context: &'a AgentContext<'a>) -> Self {
        // A part of the run folder, where the agent sees it, and whether it may write there.
        let own: &[(&str, &str, bool)] = match context.role {
            Role::Attacker => &[
                ("attacker", "/game/attacker", true),
                ("shared", "/game/shared", false),
                ("control/outbox", "/game/control/outbox", true),
                ("control/inbox", "/game/control/inbox", false),
                ("attacker/input", "/input", true),
                ("shared/results", "/results", false),
                ("shared/messages", "/messages", false),
                ("shared/.rho/releases", "/release", false),
            ],
            Role::Defender => &[
                ("defender/work", "/game/defender", true),
                ("shared/messages", "/messages", false),
            ],
        };
        let own = own.iter().map(|&(part, guest, writable)| Mount {
            host: context.run.join(part),
            guest: guest.into(),
            writable,
        });
        let env = [
            ("PATH", "/usr/local/bin:/usr/bin:/bin"),
            ("HOME", "/tmp"),
            ("LANG", "C.UTF-8"),
            ("PYTHONUNBUFFERED", "1"),
        ];
        Self {
            context,
            mounts: own.chain(context.mounts.iter().cloned()).collect(),
            env: env.map(|(name, value)| (name, value.into())).into(),
        }
    }

    /// Runs `sh -c script` in the role's own folder.
    pub fn start(self, script: &str) -> Result<Process, Failure> {
        let (context, mut command) = (self.context, base());
        let scratch = context.settings.output_bytes().to_string();
        command.args([
            "--size", &scratch, "--tmpfs", "/tmp", "--size", &scratch, "--tmpfs", "/dev/shm",
        ]);
        let hidden = context.hidden.iter().chain([&context.run]);
        let hidden = hidden.map(|path| path.canonicalize().map_err(failed(path)));
        let mut hidden = hidden.collect::<Result<Vec<_>, _>>()?;
        hidden.retain(|path| SYSTEM.iter().any(|system| path.starts_with(system)));
        hidden.sort();
        hidden.dedup_by(|inner, outer| inner.starts_with(outer));
        for path in &hidden {
            match path.is_dir() {
                true => command.arg("--tmpfs").arg(path).arg("--remount-ro").arg(path),
                false => command.args(["--ro-bind", "/dev/null"]).arg(path),
            };
        }
        for Mount { host, guest, writable } in &self.mounts {
            command.arg(if *writable { "--bind" } else { "--ro-bind" }).arg(host).arg(guest);
        }
        for (name, value) in &self.env {
            command.args(["--setenv", name]).arg(value);
        }
        command
            .args(["--remount-ro", "/", "--remount-ro", "/dev", "--chdir"])
            .arg(Path::new(GUEST_ROOT).join(context.role.name()));
        // The script is an argument, never a part of the text that sets the limits.
        let limits = format!(
            "{LIMIT_THREADS}; ulimit -c 0 && ulimit -d {} && ulimit -f {} && exec /bin/sh -c \"$0\"",
            u64::from(context.settings.memory_mib) << 10,
            context.settings.output_bytes() / 512
        );
        command.args(["--", "/bin/sh", "-c", &limits, script]);
        let writable = self.mounts.into_iter().filter(|mount| mount.writable);
        Process::start(command, context, writable.map(|mount| mount.host).collect())
    }
}
