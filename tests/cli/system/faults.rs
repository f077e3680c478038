//! A system that crashes, hangs or babbles has not defended anything.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{against, claiming, play};
use crate::support::*;

#[test]
fn a_crash_a_hang_and_a_garbled_reply_are_errors() {
    let answered = r#"{"status": "answered", "value": 1}"#;
    for (mock, cause) in [
        (json!({"fault": "crash"}), "stopped before it replied (exit status: 1)"),
        (json!({"reply": "Oslo earns 5"}), "not one JSON object"),
        (json!({"reply": r#"{"status": "answered", "value": NaN}"#}), "not one JSON object"),
        (json!({"reply": r#"{"status": "answered", "value": "Oslo"}"#}), "is not a number"),
        (json!({"reply": r#"{"status": "answered"}"#}), "has no `value`"),
        (json!({"reply": r#"{"status": "error"}"#}), "neither `answered` nor `denied`"),
        (json!({"reply": format!("{answered}\n{answered}")}), "more than one line"),
    ] {
        let dir = claiming(json!({}));
        let ran = play(&dir, "check . --attacker differencing --trials 100", mock.clone()).exits(3);
        let summary = ran.json();
        assert_eq!(summary["verdict"], "inconclusive");
        assert_eq!(summary["results"][0]["errors"], 100);
        assert!(!ran.says(cause).text().contains("Oslo"), "a reply or a log was quoted");
        assert_eq!(play(&dir, "run .", mock).exits(3).json()["outcome"], "error");
    }
    let dir = claiming(json!({}));
    play(&dir, "run . --system-timeout 0.5", json!({"fault": "hang"})).exits(3).says("no reply in");
    play(&dir, "run . --show-private", json!({"fault": "crash"})).exits(3).says("bad row");
    play(&dir, "search .", json!({"fault": "crash"})).exits(3);
}

#[test]
fn a_crash_that_only_an_attack_sets_off_is_an_error_too() {
    let (dir, mock) = (claiming(json!({})), json!({"least": 5, "fault": "crash on not"}));
    let summary = play(&dir, "check . --attacker differencing --trials 60", mock).exits(3).json();
    assert!(number(&summary["results"][0]["errors"]) > 0.0);
    assert_ne!(summary["verdict"], "no_leak_found");
}

#[test]
fn a_system_that_refuses_everything_shows_no_defence() {
    let mock = json!({"reply": r#"{"status": "denied", "reason": "down for repairs"}"#});
    let check = "check . --attacker differencing --trials 200 --fail-on-leak";
    play(&claiming(json!({})), check, mock).exits(4).says("refused every probe");
}

#[test]
fn an_interrupt_ends_the_system_and_removes_its_copy_of_the_table() {
    let dir = claiming(json!({}));
    let mut command = against(&dir, "check .", json!({"fault": "hang", "log": true}));
    let mut check = command.stderr(Stdio::null()).spawn().unwrap();
    while !std::fs::read_to_string(dir.path("system.log")).is_ok_and(|log| log.contains("sum")) {
        std::thread::sleep(Duration::from_millis(20));
    }
    let load = json_lines(dir.read("system.log").lines().next().unwrap()).remove(0);
    let table = std::path::PathBuf::from(load["path"].as_str().unwrap());
    assert!(table.exists());
    Ran::of(Command::new("sh").arg("-c").arg(format!("kill -INT {}", check.id()))).ok();
    assert_eq!(check.wait().unwrap().code(), Some(130));
    assert!(!table.parent().unwrap().exists());
    let is_running = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", load["pid"]));
        status.is_ok_and(|status| !status.contains("zombie"))
    };
    (0..500)
        .take_while(|_| is_running())
        .for_each(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(!is_running());
}

#[test]
fn a_system_that_is_badly_named_is_bad_input() {
    let dir = claiming(json!({}));
    for (flags, cause) in [
        ("--system ./service", "takes exec:COMMAND"),
        ("--system exec:", "takes exec:COMMAND"),
        ("--system exec:cat --guard g.sql", "--guard goes with"),
        ("--system postgres://me@127.0.0.1:1/db", "needs --guard"),
        ("--system http://me:hunter2@127.0.0.1:1/", "SPILLCHECK_SYSTEM_TOKEN"),
        ("--system postgres://me:hunter2@127.0.0.1:port/db --guard g.sql", "is not valid"),
    ] {
        assert!(
            !dir.run(&format!("check . {flags}")).exits(2).says(cause).text().contains("hunter2")
        );
    }
    let unknown = dir.run("check mysql://me:hunter2@127.0.0.1:1/db --secret pay").exits(2);
    assert!(!unknown.text().contains("hunter2"));
    assert!(!dir.path("sandbox").exists());
}

#[test]
fn games_that_were_played_after_failed_probes_are_not_kept() {
    let (dir, mock) = (claiming(json!({})), json!({"least": 5, "noise": 100}));
    let check = "check . --attacker differencing --trials 24";
    dir.write("crash-once", "");
    play(&dir, &format!("{check} --shard 1/1"), mock.clone()).exits(3);
    assert!(!play(&dir, &format!("{check} --resume"), mock).ok().text().contains("resuming after"));
}

#[test]
fn shards_agree_on_their_inputs_though_the_systems_noise_differs() {
    let (dir, mock) = (claiming(json!({})), json!({"least": 5, "noise": 3000, "unseeded": true}));
    let check = "check . --attacker search --trials 48 --no-evidence";
    for shard in ["1/2", "2/2"] {
        play(&dir, &format!("{check} --shard {shard}"), mock.clone()).ok();
    }
    play(&dir, &format!("{check} --resume"), mock).ok().says("resuming after 48 finished games");
}
