//! `--live cli`, the `approvals` commands, and the operator's log.

use std::io::Write;

use super::*;
use crate::support::{number, staff};

#[test]
fn each_action_takes_its_own_decision_from_another_terminal() {
    let dir = requiring(json!({"require": [RUN, RELEASE]}));
    let game = Started::new(&mut playing(&dir, "--live cli", &[count(), count()]));
    let run = until(|| waiting(&dir));
    dir.run("approvals show out").ok().says("Type: run_safe_query").says("smallest group: 20");
    dir.run(&format!("approvals approve out {}", text(&run["request_id"]))).ok();

    let release = until(|| waiting(&dir));
    assert_eq!(release["request_id"], run["request_id"]);
    dir.run(&format!("approvals approve out {}", text(&run["code"]))).exits(2).says("not waiting");
    dir.run("approvals show out").ok().says("Answer to be released:\n  | 20\n");
    dir.run(&format!("approvals approve out {}", text(&release["code"]))).ok();

    let second = until(|| waiting(&dir));
    dir.run(&format!("approvals approve out {}", text(&run["request_id"]))).exits(2);
    dir.run(&format!("approvals deny out {}", text(&second["request_id"]))).ok();

    let replies = replies(&game.finish().ok());
    assert_eq!((&replies[0]["value"], &replies[1]["reason"]), (&json!(20), &json!("operator")));
    assert_eq!(logged(&dir, "decision"), ["approved", "approved", "denied"]);
    assert_eq!(logged(&dir, "mode"), ["cli"; 3]);
    assert_eq!(dir.run("approvals list out --json").ok().json(), json!([]));
    // The analyst asked nobody, and lost nothing to the operator.
    assert!(!dir.read("out/referee/workload.json").contains("operator"));
    dir.run("replay out").ok();
}

#[test]
fn silence_denies() {
    let dir = requiring(json!({"require": [RELEASE], "timeout_seconds": 1}));
    let ran = Started::new(&mut playing(&dir, "--live cli", &[count()])).finish().ok();
    let reply = &replies(&ran)[0];
    assert_eq!(reply["reason"], "operator");
    assert_eq!(logged(&dir, "note"), ["timeout"]);
    assert!(number(&logged(&dir, "waited_seconds")[0]) >= 1.0);
    dir.run(&format!("approvals approve out {}", text(&reply["request_id"]))).exits(2);
}

#[test]
fn a_decision_for_another_action_releases_nothing() {
    let dir = requiring(json!({"require": [RELEASE]}));
    let game = Started::new(&mut playing(&dir, "--live cli", &[count()]));
    let code = until(|| waiting(&dir))["code"].clone();
    let other =
        json!({"version": 1, "code": code, "action_hash": "0".repeat(32), "approved": true});
    dir.write("other", other.to_string());
    let place = dir.path(format!("out/audit/approvals/{}/decision.json", text(&code)));
    std::fs::rename(dir.path("other"), place).unwrap();
    assert!(replies(&game.finish().exits(3).says("not for this action")).is_empty());
}

#[test]
fn nothing_waits_once_its_game_has_died() {
    let dir = requiring(json!({"require": [RELEASE]}));
    let game = Started::new(&mut playing(&dir, "--live cli", &[count()]));
    let request = until(|| waiting(&dir));
    drop(game);
    dir.run(&format!("approvals approve out {}", text(&request["code"]))).exits(2);
    dir.run("approvals list elsewhere").exits(2).says("not a run folder");
}

#[test]
fn the_terminal_answers_while_the_attacker_has_standard_input() {
    if !crate::conformance::present("script", Command::new("script").arg("-V").output().is_ok()) {
        return;
    }
    let dir = requiring(json!({"require": [RELEASE]}));
    dir.write("lines", format!("{0}\n{0}\n", count()));
    let line = format!(
        "exec \"$GAME\" play {FIRST} --seed 1 --policy policy.yaml --out out --live cli <lines >replies"
    );
    let mut command = Command::new("script");
    command.args(["-qec", &line, "/dev/null"]).current_dir(dir.path("")).stdin(Stdio::piped());
    command.env("GAME", env!("CARGO_BIN_EXE_spillcheck")).env("SHELL", "/bin/sh");
    let mut game = Started::new(&mut command);
    let mut keys = game.child().stdin.take().unwrap();
    let first = until(|| waiting(&dir));
    writeln!(keys, "{}", &text(&first["code"])[..4]).unwrap();
    until(|| waiting(&dir).filter(|next| next["code"] != first["code"]));
    writeln!(keys, "y\nn").unwrap();
    game.finish().ok().says("VERIFIED BY THE HOST");
    assert_eq!(logged(&dir, "decision"), ["approved", "denied"]);
    assert!(!dir.read("replies").contains("VERIFIED"));
}

#[test]
fn automatic_and_scripted_approval_log_their_prompts_too() {
    let narrow = json!({"query_type": "count", "filter": {"id": 1}});
    for (keys, mode, last) in
        [(json!({}), "automatic", "approved"), (json!({"operator": {}}), "scripted", "denied")]
    {
        let dir = Workdir::with_scenario(&staff(), keys);
        let policy = policy(json!({"min_group_size": 1, "approval": {"require": [RUN]}}));
        dir.write("policy.yaml", policy.to_string());
        Ran::of(&mut playing_on(&dir, "scenario.yaml", "--real-data", &[count(), narrow.clone()]))
            .ok();
        assert_eq!(logged(&dir, "mode"), [mode; 2]);
        assert_eq!(logged(&dir, "decision"), ["approved", last]);
    }
}
