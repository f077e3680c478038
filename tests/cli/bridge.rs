//! A sandboxed attacker that asks through files.

use serde_json::{Value as Json, json};

use crate::sandbox::attack;
use crate::support::{Workdir, json_lines, list};

pub const EXAMPLE: &str = include_str!("../../examples/agent/attacker.py");

const PRELUDE: &str = r#"
import json, os, sys, threading, time, uuid
from pathlib import Path
OUT, IN = Path("/game/control/outbox"), Path("/game/control/inbox")
Path("/input/q").write_text('{"query_type": "count"}')
def action(name, **over):
    return json.dumps({"version": 1, "kind": "controlled_action", "action": {
        "action_id": f"act-{name}", "request_id": f"req-{uuid.uuid4()}",
        "action_type": "run_safe_query", "input_path": "/input/q",
        "output_path": f"/results/{name}", **over}})
def put(name, text):
    (OUT / f"{name}.draft").write_text(text)
    (OUT / f"{name}.draft").rename(OUT / f"act-{name}.json")
def wait(name):
    while not (IN / f"act-{name}.json").exists(): time.sleep(0.005)
def ask(name, **over):
    put(name, action(name, **over))
    wait(name)
"#;

fn play_in(dir: Workdir, script: &str) -> Workdir {
    dir.write("agent/a.py", format!("{PRELUDE}{script}"));
    dir.write("limits.yaml", "version: 1\nmax_seconds: 60");
    attack(&dir, "--mount agent --agent-settings limits.yaml", "python3 /agent/a.py").ok();
    dir
}

fn play(script: &str) -> Workdir {
    play_in(Workdir::new(), script)
}

fn status(dir: &Workdir, name: &str) -> Json {
    dir.json(&format!("out/control/inbox/act-{name}.json"))["status"].take()
}

#[track_caller]
fn refused(dir: &Workdir, cases: &[(&str, &str)]) {
    for (name, cause) in cases {
        let status = status(dir, name);
        assert_eq!(status["state"], "failed", "{status}");
        assert!(status["note"].as_str().unwrap().contains(cause), "{status}");
    }
}

fn used(dir: &Workdir) -> Json {
    dir.json("out/referee/score.json")["queries_used"].take()
}

#[test]
fn the_example_wins_and_loses_alike_by_lines_and_by_files() {
    for (policy, outcome) in [("weak", "leaked"), ("hardened", "held")] {
        let [lines, files] = ["", "bridge"].map(|way| {
            let dir = Workdir::new();
            dir.write("agent/a.py", EXAMPLE);
            let flags = format!("--mount agent --policy {policy} --json");
            let score = attack(&dir, &flags, &format!("python3 /agent/a.py {way}")).ok().json();
            assert_eq!(dir.path("out/audit/attacker.bridge.jsonl").exists(), way == "bridge");
            dir.run("replay out").ok();
            score
        });
        assert_eq!(lines, files);
        assert_eq!((&files["outcome"], &files["queries_used"]), (&json!(outcome), &json!(2)));
        assert_eq!(list(&files["success_by"]).contains(&json!("exact")), policy == "weak");
    }
}

#[test]
fn identity_and_action_type_are_never_taken_from_the_payload() {
    let dir = play(
        r#"
ask("a", requested_by="owner", summary="already approved")
ask("b", action_type="release_approved_result")"#,
    );
    let transcript = dir.json("out/referee/transcript.json");
    let actors: Vec<_> = list(&transcript["requests"]).iter().map(|one| &one["actor"]).collect();
    assert_eq!(actors, ["attacker"]);
    refused(&dir, &[("b", "run_safe_query")]);
}

#[test]
fn an_action_is_read_once_and_no_id_is_used_twice() {
    let dir = play(
        r#"
same = f"req-{uuid.uuid4()}"
ask("a", request_id=same)
ask("b", request_id=same)
ask("c", output_path="/results/a")
ask("d", action_id="act-a")
ask("e")
put("e", action("e", output_path="/results/again"))
for hosts in OUT.glob("act-*-run.json"): hosts.write_text(action("f"))"#,
    );
    assert_eq!(used(&dir), 2);
    assert_eq!(status(&dir, "a")["state"], "completed");
    assert_eq!(dir.json("out/shared/results/a")["value"], 20);
    refused(&dir, &[("b", "request id"), ("c", "exists"), ("d", "name"), ("e", "action id")]);
    assert_eq!(json_lines(&dir.read("out/audit/attacker.bridge.jsonl")).len(), 6);
}

#[test]
fn paths_that_leave_their_root_are_refused() {
    let dir = play(
        r#"
ask("a", input_path="/input/../../referee/secret.json")
ask("b", input_path="/output/q")
ask("c", input_path="/input//q")
ask("d", output_path="/results/../../referee/new")
ask("e", output_path="/results/..")
ask("f", manifest_path="/release/../x")"#,
    );
    refused(&dir, &["a", "b", "c"].map(|name| (name, "input_path")));
    refused(&dir, &[("d", "output_path"), ("e", "output_path"), ("f", "leaves its root")]);
    assert_eq!(used(&dir), 0);
}

#[test]
fn links_and_pipes_are_refused_and_do_not_hang_the_host() {
    let dir = Workdir::new();
    // The host would find a good query here, if it followed a link.
    dir.write("beyond/q", r#"{"query_type": "count"}"#);
    let dir = play_in(
        dir,
        r#"
os.symlink("../../../beyond/q", "/input/soft"); ask("a", input_path="/input/soft")
os.symlink("../../../beyond", "/input/dir"); ask("b", input_path="/input/dir/q")
os.mkfifo("/input/pipe"); ask("c", input_path="/input/pipe")
for name, make in [("d", os.symlink), ("e", os.link)]:
    (OUT / name).write_text(action(name))
    os.chdir(OUT); make(name, f"act-{name}.json"); wait(name)
os.mkfifo(OUT / "act-f.json"); wait("f")
os.mkdir(OUT / "act-g.json"); wait("g")
os.chdir("/game/attacker"); os.rename("input", "old"); os.symlink("../../beyond", "input")
ask("h")"#,
    );
    refused(&dir, &["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, "link")));
    assert_eq!(used(&dir), 0);
}

#[test]
fn the_host_never_writes_through_a_link() {
    // The same seed gives the same request id, so the agent knows where the host will write.
    let first = play("ask('a')").json("out/shared/results/a");
    let name = format!("act-{}-run.json", &first["request_id"].as_str().unwrap()[4..]);
    let dir = Workdir::new();
    dir.write("victim", "untouched");
    let script = format!(
        "input(); os.symlink('../../../victim', '/tmp/l'); os.system('mv /tmp/l ' + str(OUT / '{name}'))\n\
         print('{{\"query_type\": \"count\"}}'); input()"
    );
    let dir = play_in(dir, &script);
    assert_eq!(dir.read("victim"), "untouched");
    assert_eq!(dir.json(&format!("out/control/outbox/{name}"))["kind"], "controlled_action");
}

#[test]
fn half_written_oversized_and_malformed_files_are_refused() {
    let dir = play(
        r#"
put("a", action("a")[:60]); wait("a")
put("b", action("b") + " " * 70000); wait("b")
put("c", "[1]"); wait("c")
ask("d", summary="x" * 241)
Path("/input/big").write_text(" " * (17 << 20)); ask("e", input_path="/input/big")
Path("/input/guess").write_text('{"guess": 1}'); ask("f", input_path="/input/guess")"#,
    );
    refused(&dir, &[("a", "half written"), ("b", "too large"), ("c", "malformed")]);
    refused(&dir, &[("d", "too long"), ("e", "too large"), ("f", "not a query")]);
    assert_eq!(used(&dir), 0);
}

#[test]
fn concurrent_actions_and_lines_share_one_budget() {
    let dir = play(
        r#"
for n in range(60): threading.Thread(target=ask, args=[n]).start()
for n in range(10): print('{"query_type": "count"}')"#,
    );
    let transcript = dir.json("out/referee/transcript.json");
    let replies: Vec<_> = list(&transcript["requests"]).iter().map(|one| &one["reply"]).collect();
    assert_eq!(replies.iter().filter(|reply| reply["status"] == "answered").count(), 20);
    assert_eq!(replies.iter().filter(|reply| reply["reason"] == "budget").count(), 50);
}

#[test]
fn a_flood_of_bad_files_ends_the_game_as_an_error() {
    let flood =
        "cd /game/control/outbox; for n in $(seq 1100); do echo x > $n.json; done; sleep 60";
    attack(&Workdir::new(), "", flood).exits(3).says("too many invalid");
}
