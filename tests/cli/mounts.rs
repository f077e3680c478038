//! What may be mounted in a sandbox.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use serde_json::{Value as Json, json};

use crate::sandbox::attack;
use crate::support::{FIRST, Ran, Workdir, staff};

const RUN: &str = "run scenario.yaml --real-data --attacker exec:true";

fn with_mounts(mounts: Json) -> Workdir {
    Workdir::with_scenario(&staff(), json!({"mounts": mounts}))
}

#[test]
fn the_hosts_parts_of_the_run_are_refused_however_they_are_spelled() {
    let parts = ["referee", "audit/", "./referee", "shared/../referee", "/referee", ".", ""];
    let for_both = parts.into_iter().chain(["defender", "defender/private/../../audit"]);
    let cases = for_both.flat_map(|part| [("attacker", part), ("defender", part)]);
    for (role, part) in cases.chain([("attacker", "defender/private")]) {
        let dir =
            with_mounts(json!({role: [{"run": part}], "danger_defender_reads_private": true}));
        dir.run(RUN).exits(2).says("can never be mounted");
        assert!(!dir.path("sandbox").exists());
    }
}

#[test]
fn the_defender_reads_the_private_table_only_with_its_danger_key() {
    let private = json!([{"run": "defender/private"}]);
    with_mounts(json!({"defender": private})).run(RUN).exits(2).says("danger_defender_reads");
    let dir = with_mounts(json!({"defender": private, "danger_defender_reads_private": true}));
    let defender = r#"--defender=exec:cd /game/defender/private; cat data.csv >&2; touch new 2>&-
        read b; while read r; do echo '{"decision": "approve"}'; done"#;
    Ran::of(dir.command(&format!("{RUN} --out out")).arg(defender)).ok();
    let table = dir.read("out/defender/private/data.csv");
    assert_eq!(dir.read("out/audit/defender-workload.stderr.log"), table);
    assert!(!dir.path("out/defender/private/new").exists());
}

#[test]
fn the_owners_table_is_refused_however_it_is_spelled() {
    let dir = with_mounts(json!({}));
    dir.write("code/a", "");
    dir.write("linked/a", "");
    symlink("../staff.csv", dir.path("code/soft")).unwrap();
    symlink("..", dir.path("code/up")).unwrap();
    fs::hard_link(dir.path("staff.csv"), dir.path("linked/hard")).unwrap();
    for path in ["staff.csv", ".", "code/..", "code/soft", "code/up", "linked", "linked/hard"] {
        dir.run(&format!("{RUN} --mount {path}")).exits(2).says("the agent would see");
    }
    let named = with_mounts(json!({"attacker": [{"path": "./staff.csv"}]}));
    named.run(RUN).exits(2).says("the agent would see");
    // Within a mounted folder, the same links lead nowhere.
    let script = "exec:cat /agent/a && ! cat /agent/soft && ! cat /agent/up/staff.csv";
    Ran::of(dir.command("run scenario.yaml --real-data --mount code --attacker").arg(script)).ok();
}

#[test]
fn the_out_folder_is_refused_however_it_is_spelled() {
    let dir = Workdir::new();
    dir.write("code/a", "");
    symlink("code", dir.path("link")).unwrap();
    for out in ["code/out", "link/a-b/out", "missing/../code/out", "missing/../link/out"] {
        let args = format!("run {FIRST} --attacker exec:true --mount code --out {out}");
        dir.run(&args).exits(2).says("the agent would see");
    }
    assert_eq!(dir.files("code"), ["code/a"]);
}

#[test]
fn earlier_runs_are_refused_however_they_are_spelled() {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --out old/run")).ok();
    symlink("old/run/referee", dir.path("link")).unwrap();
    for path in ["old", "old/run", "old/run/shared/../audit", "link", "link/secret.json"] {
        attack(&dir, &format!("--mount {path}"), "true").exits(2).says("earlier run");
    }
    dir.run(&format!("run {FIRST} --out missing/../old/run")).ok().says("moved the earlier run");
}

#[test]
fn a_socket_or_the_hosts_environment_is_refused() {
    let dir = Workdir::new();
    dir.write("code/a", "");
    let _server = UnixListener::bind(dir.path("code/socket")).unwrap();
    attack(&dir, "--mount code", "true").exits(2).says("a way out");
    attack(&dir, "--mount /proc/self/environ", "true").exits(2).says("the kernel's");
}

#[test]
fn own_code_is_read_only_and_cannot_cover_another_mount() {
    let dir = Workdir::new();
    dir.write("code/a", "mine");
    let script = "grep -q mine /opt/code/a && ! touch /opt/code/a && ! touch /opt/code/b \
        && ! touch /game/shared/b && ! touch /game/control/inbox/b && ! touch /results/b";
    attack(&dir, "--mount code:/opt/code", script).ok();
    for flags in ["code:/game/shared", "code:/a/../usr", "code:/", "code --mount code/a"] {
        attack(&dir, &format!("--mount {flags}"), "true").exits(2).says("a free absolute path");
    }
}
