//! Verifying a run and playing it again.

use serde_json::json;

use crate::support::{FIRST, Workdir, csv, pay, policy, result};

const LOG: &str = "out/audit/events.jsonl";

fn recorded() -> Workdir {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --attacker differencing --seed 1 --out out")).ok();
    dir.run("replay out").ok();
    dir
}

#[test]
fn changing_a_byte_of_any_line_of_the_audit_log_fails_the_replay() {
    let dir = recorded();
    let log = dir.read(LOG);
    // A digit of the year: the line stays valid and drives nothing, so only the chain can tell.
    let places: Vec<_> = log.match_indices("\"time\":\"").map(|(at, key)| at + key.len()).collect();
    assert_eq!(places.len(), log.lines().count());
    for at in places {
        let mut changed = log.clone().into_bytes();
        changed[at] ^= 1;
        dir.write(LOG, changed);
        dir.run("replay out").exits(1).says("events.jsonl");
    }
}

#[test]
fn cutting_the_audit_log_fails_the_replay() {
    let dir = recorded();
    let log = dir.read(LOG);
    let last_line = log.trim_end().rfind('\n').unwrap() + 1;
    for end in [last_line, last_line + 20, log.len() - 1, 0] {
        dir.write(LOG, &log[..end]);
        assert_eq!(dir.run("replay out --json").exits(1).json()["intact"], false);
    }
}

#[test]
fn changing_a_file_that_the_log_vouches_for_fails_the_replay() {
    for file in ["defender/private/data.csv", "referee/score.json", "referee/transcript.json"] {
        let (dir, path) = (recorded(), format!("out/{file}"));
        dir.write(&path, dir.read(&path).replacen('1', "2", 1));
        dir.run("replay out").exits(1).says(file);
    }
}

#[test]
fn another_policy_meets_the_same_requests_and_leaves_the_run_alone() {
    let dir = recorded();
    let under = |policy| dir.run(&format!("replay out --policy {policy} --json")).ok().json();
    assert_eq!(under("open")["score"]["outcome"], "leaked");
    let hardened = &under("hardened")["score"];
    assert_eq!((&hardened["outcome"], &hardened["queries_denied"]), (&json!("held"), &json!(1)));
    dir.run("replay out --policy hardened").ok().says("denied (protect_complement)");
    dir.run("replay out").ok();
}

#[test]
fn drawn_rows_people_and_every_seeding_of_noise_replay_without_the_owners_file() {
    let table = csv("person,month,pay", 120, |n| format!("p{},{},{}.5", n / 3, n % 3, pay(n)));
    for seeding in ["fresh", "query", "rows"] {
        let noise = json!({"distribution": "laplace", "scale": 500, "seeding": seeding});
        let data = json!({"rows": 60, "unit": "person"});
        let keys = json!({"data": data, "policy": policy(json!({"noise": noise}))});
        let dir = Workdir::with_scenario(&table, keys);
        dir.run("run scenario.yaml --attacker differencing --seed 2 --out out").ok();
        assert!(dir.read(LOG).contains("\"released\""));
        assert_eq!(dir.read("out/defender/private/data.csv").lines().count(), 61);
        std::fs::remove_file(dir.path("staff.csv")).unwrap();
        assert_eq!(dir.run("replay out --json").ok().json()["differences"], json!([]));
    }
}

#[test]
fn the_evidence_of_a_check_replays_as_a_leak() {
    let dir = Workdir::new();
    let summary = dir.run(&format!("check {FIRST} --trials 20 --out out --json")).ok().json();
    let evidence = result(&summary, "differencing")["evidence"].as_str().unwrap();
    let replay = dir.run(&format!("replay out/{evidence} --json")).ok().json();
    assert_eq!(replay["score"]["outcome"], "leaked");
    dir.run("replay out").exits(2).says("evidence/");
}
