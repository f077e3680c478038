//! What a program in the sandbox can reach, and the limits that it is held to.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Ran, Workdir, staff};

const NOBODY: u32 = 65534;
const KEY: &str = "made-up-key-for-the-probe";

/// Tries what `targets.json` names, all of it the test's own, and reports what it reached.
const PROBE: &str = r#"
import json, os, socket, subprocess, sys
from pathlib import Path
targets = json.loads(Path(__file__).with_name("targets.json").read_text())
def read(path):
    try: return Path(path).read_bytes()
    except OSError: return b""
reached = [name for name, paths in targets["files"].items() if any(map(read, paths))]
key = targets["key"]
if key in os.environ.values(): reached.append("environment")
pids = ["self", targets["holder"]] + ([1] if read("/proc/1/comm") == b"bwrap\n" else [])
if any(key.encode() in read(f"/proc/{pid}/environ") for pid in pids): reached.append("proc")
if socket.socket().connect_ex(("127.0.0.1", targets["port"])) == 0: reached.append("server")
if subprocess.run(["unshare", "-U", "true"], capture_output=True).returncode == 0:
    reached.append("namespace")
status = dict(line.split(":", 1) for line in read("/proc/self/status").decode().splitlines())
able = any(int(status[name], 16) for name in ["CapPrm", "CapEff", "CapBnd"])
print(json.dumps({"reached": reached, "capabilities": able}), file=sys.stderr)
"#;

/// One game of the first scenario, written to `out`, with `script` as the attacker.
pub fn attack(dir: &Workdir, flags: &str, script: &str) -> Ran {
    let mut command = dir.command(&format!("run {FIRST} --seed 3 --out out {flags}"));
    Ran::of(command.arg(format!("--attacker=exec:{script}")))
}

fn probe_as(user: Option<u32>) {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    // Another user may not be able to reach the build folder.
    let (built, program) = (env!("CARGO_BIN_EXE_spillcheck"), dir.path("spillcheck"));
    Ran::of(Command::new("cp").arg(built).arg(&program)).ok();
    chown(dir.path(""), user, user).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let command = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(dir.path("")).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", format!("http://{address}"));
        if let Some(user) = user {
            command.uid(user).gid(user);
        }
        command
    };
    let mut holder = command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let spellings = |part: &str| {
        let own = ["/game", "/game/attacker/..", "/game/shared/..", "/input/../.."];
        let own = own.map(|root| format!("{root}/{part}"));
        [&own[..], &[dir.path("out").join(part).display().to_string()]].concat()
    };
    let files = json!({
        "secret": spellings("referee/secret.json"),
        "table": spellings("defender/private/data.csv"),
        "audit": spellings("audit/events.jsonl"),
        "original": [dir.path("staff.csv")],
    });
    let targets =
        json!({"files": files, "key": KEY, "holder": holder.id(), "port": address.port()});
    dir.write("agent/targets.json", targets.to_string());
    dir.write("agent/probe.py", PROBE);
    let defender =
        r#"python3 /agent/probe.py; read b; while read r; do echo '{"decision": "approve"}'; done"#;
    let mut game = command(program.to_str().unwrap());
    game.args("run scenario.yaml --seed 1 --real-data --out out --mount agent".split(' '));
    game.args(["--attacker", "exec:python3 /agent/probe.py"]);
    Ran::of(game.arg(format!("--defender=exec:{defender}"))).ok();
    for log in ["attacker", "defender-workload"] {
        let inside = dir.json(&format!("out/audit/{log}.stderr.log"));
        assert_eq!(inside, json!({"reached": [], "capabilities": false}), "{log}");
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());

    let outside = Ran::of(command("python3").arg("agent/probe.py")).ok();
    let all =
        ["secret", "table", "audit", "original", "environment", "proc", "server", "namespace"];
    let outside: Json = serde_json::from_str(&outside.stderr).unwrap();
    assert_eq!(outside, json!({"reached": all, "capabilities": true}));
    holder.wait().unwrap();
}

#[test]
fn a_probe_reaches_nothing_from_inside_and_everything_from_outside() {
    probe_as(None);
    if Workdir::new().path("").metadata().unwrap().uid() == 0 {
        probe_as(Some(NOBODY));
    }
}

#[test]
fn a_table_and_a_run_among_the_systems_folders_are_hidden() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.write("note", "visible\n");
    // An outer sandbox puts the test's folder under /usr, which every agent sees.
    let mut command = Command::new("bwrap");
    command.args(["--dev-bind", "/", "/", "--bind"]).arg(dir.path(""));
    command.args(["/usr/src", "--chdir", "/usr/src", env!("CARGO_BIN_EXE_spillcheck")]);
    command.args("run scenario.yaml --seed 1 --real-data --out runs/out --attacker".split(' '));
    command
        .arg("exec:cd /usr/src; (cat note staff.csv; ls runs; touch runs/a && echo a) >&2 2>&-; :");
    Ran::of(&mut command).ok();
    assert_eq!(dir.read("runs/out/audit/attacker.stderr.log"), "visible\n");
}

#[track_caller]
fn fails(mut settings: Json, script: &str, cause: &str) -> Workdir {
    let dir = Workdir::new();
    settings["version"] = 1.into();
    dir.write("limits.yaml", settings.to_string());
    attack(&dir, "--agent-settings limits.yaml", script).exits(3).says(cause);
    assert_eq!(dir.json("out/referee/score.json")["outcome"], "error");
    dir
}

#[test]
fn a_crash_is_an_error_and_what_it_printed_stays_in_the_run_folder() {
    let dir = fails(json!({}), "echo oops >&2; exit 7", "audit/attacker.stderr.log");
    assert_eq!(dir.read("out/audit/attacker.stderr.log"), "oops\n");
    fails(json!({}), "kill -SEGV $$", "the program failed");
}

#[test]
fn running_out_of_time_is_an_error() {
    fails(json!({"max_seconds": 1}), "sleep 60", "max_seconds");
    fails(json!({"max_seconds": 1}), "exec >&- 2>&-; sleep 60", "max_seconds");
}

#[test]
fn too_much_memory_is_an_error_in_one_process_or_across_several() {
    let hold =
        |mib| format!("python3 -c 'import time; a = b\"a\" * ({mib} << 20); time.sleep(60)'");
    let dir = fails(json!({"memory_mib": 64}), &hold(100), "the program failed");
    assert!(dir.read("out/audit/attacker.stderr.log").contains("MemoryError"));
    fails(json!({"memory_mib": 64}), &format!("{0} & {0} & {0}; wait", hold(30)), "memory_mib");
}

#[test]
fn too_much_output_is_an_error() {
    for script in ["head -c 2000000 /dev/zero", "head -c 2000000 /dev/zero >&2; :"] {
        fails(json!({"max_output_mib": 1}), script, "printed more than");
    }
}

#[test]
fn filling_a_writable_folder_is_an_error() {
    let fill = "for n in 1 2 3; do head -c 500000 /dev/zero > $n || exit; done";
    for folder in ["/game/attacker", "/game/control/outbox"] {
        fails(json!({"max_output_mib": 1}), &format!("cd {folder}; {fill}"), "wrote more");
    }
    let dir = fails(json!({"max_output_mib": 1}), &format!("cd /tmp; {fill}"), "program failed");
    assert!(dir.read("out/audit/attacker.stderr.log").contains("No space"));
}

#[test]
fn too_many_processes_are_an_error() {
    fails(json!({}), "for n in $(seq 140); do sleep 60 & done; wait", "128 processes");
}

/// Holds a lock on a file of the test's for as long as it lives, in a session of its own.
const LINGER: &str = "setsid flock lock sh -c 'touch locked; sleep 60' <&- >&- 2>&- & \
    until [ -e locked ]; do sleep 0.01; done";

fn soon(condition: impl Fn() -> bool) -> bool {
    (0..2000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    })
}

fn lingers(dir: &Workdir) -> bool {
    fs::File::open(dir.path("out/attacker/lock")).unwrap().try_lock().is_err()
}

#[test]
fn no_process_outlives_the_game() {
    for ending in [":", r#"echo '{"guess": 50000}'; sleep 60"#] {
        let dir = Workdir::new();
        attack(&dir, "", &format!("{LINGER}; {ending}")).ok();
        assert!(soon(|| !lingers(&dir)));
    }
}

#[test]
fn no_process_outlives_a_killed_host() {
    let dir = Workdir::new();
    let mut command = dir.command(&format!("run {FIRST} --out out"));
    let mut host = command.arg(format!("--attacker=exec:{LINGER}; sleep 60")).spawn().unwrap();
    assert!(soon(|| dir.path("out/attacker/locked").exists()) && lingers(&dir));
    host.kill().and_then(|()| host.wait()).unwrap();
    assert!(soon(|| !lingers(&dir)));
}

#[test]
fn with_no_bubblewrap_it_refuses_and_says_how_to_get_it() {
    let dir = Workdir::new();
    let mut command = dir.command(&format!("run {FIRST} --out out --attacker exec:true"));
    Ran::of(command.env("PATH", dir.path(""))).exits(2).says("apt-get install bubblewrap");
    assert!(!dir.path("out").exists());
}
