//! `--resume`.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::*;

const CHECK: &str = "check . --attacker blind --attacker differencing --trials 1200 --out out";
const GAMES: &str = "out/progress/games.jsonl";

#[test]
fn a_check_cut_short_resumes_to_the_same_bytes_with_its_stored_seed() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    Ran::of(&mut dir.unseeded(CHECK)).ok();
    let (whole, games) = (dir.read("out/summary.json"), dir.read(GAMES));
    let two_lines: usize = games.lines().take(2).map(|line| line.len() + 1).sum();
    dir.write(GAMES, &games[..two_lines + 30]);
    std::fs::remove_file(dir.path("out/summary.json")).unwrap();

    dir.run(&format!("{CHECK} --resume")).ok().says("resuming after 1000 finished games");
    assert_eq!(dir.read("out/summary.json"), whole);
    dir.run(&format!("{CHECK} --resume")).ok().says("resuming after 2400 finished games");
    assert!(!dir.path("out.1").exists());
}

#[test]
fn games_of_other_inputs_are_never_reused() {
    let changes: [&dyn Fn(&Workdir) -> &'static str; 4] = [
        &|_| "--policy audited",
        &|_| "--seed 2",
        &|dir| {
            dir.write("staff.csv", staff().replace("Pune", "Accra"));
            ""
        },
        &|dir| {
            dir.write(
                "scenario.yaml",
                dir.read("scenario.yaml").replace("\"pay\"", "\"pay\",\"tolerance\":5"),
            );
            ""
        },
    ];
    for change in changes {
        let dir = Workdir::with_scenario(&staff(), json!({}));
        dir.run("check . --attacker blind --trials 20 --out out --seed 1").ok();
        let flags = change(&dir);
        let ran = dir
            .run(&format!("check . --attacker blind --trials 20 --out out --resume {flags}"))
            .ok();
        assert!(!ran.says("starts afresh").text().contains("resuming"));
        assert!(dir.path("out.1/summary.json").exists());
    }
}

#[test]
fn a_check_can_be_resumed_with_more_games() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    let check = |flags: &str| {
        dir.run(&format!("check . --attacker differencing --seed 1 --json {flags}")).ok()
    };
    check("--trials 500 --out out");
    let longer = check("--trials 700 --out out --resume").says("resuming after 500 finished games");
    assert_eq!(longer.json(), check("--trials 700 --out whole").json());
}

#[test]
fn an_interrupted_harden_says_how_to_resume_and_then_gives_the_same_bytes() {
    let policy = json!({"query_types": ["mean"], "budget": 4, "filter_operators": ["eq"]});
    let keys = json!({"data": {"public": ["site"]}, "policy": policy});
    let (dir, harden) = (Workdir::with_scenario(&staff(), keys), "harden . --stateless --out hard");
    let mut child = dir.command(harden).stderr(Stdio::piped()).spawn().unwrap();
    let kept =
        || std::fs::read_to_string(dir.path("hard/progress/games.jsonl")).unwrap_or_default();
    while kept().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let stopped = child.wait_with_output().unwrap();
    assert_eq!(stopped.status.code(), Some(130));
    assert!(String::from_utf8(stopped.stderr).unwrap().contains("--resume"));

    dir.write("hard/views-3.sql", "an earlier choice");
    dir.run(&format!("{harden} --resume"))
        .ok()
        .says("resuming after")
        .says("moved the earlier run");
    assert!(!dir.path("hard/views-3.sql").exists());
    let resumed = dir.read("hard/harden.json");
    dir.write("hard/policy-2.yaml", "an earlier choice");
    dir.run(&format!("{harden} --seed {}", dir.json("hard/harden.json")["seed"])).ok();
    assert_eq!(dir.read("hard/harden.json"), resumed);
}
