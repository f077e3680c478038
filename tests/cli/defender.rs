//! A program as the defender, and programs as players in a check.

use serde_json::{Value as Json, json};

use crate::bridge::EXAMPLE;
use crate::support::{FIRST, Ran, Workdir, json_lines, list, result};

const NOTE: &str = "for-the-owner-alone";

/// Gives one decision on every request, and copies all that it is sent to its log.
fn always(decision: &str) -> String {
    let reply = json!({"decision": decision, "note": NOTE});
    format!(r#"read -r b; echo "$b" >&2; while read -r r; do echo "$r" >&2; echo '{reply}'; done"#)
}

fn with_defender(dir: &Workdir, args: &str, script: &str) -> Ran {
    Ran::of(dir.command(args).arg(format!("--defender=exec:{script}")))
}

fn run(script: &str) -> (Workdir, Ran) {
    let dir = Workdir::new();
    let ran = with_defender(&dir, &format!("run {FIRST} --seed 3 --out out --json"), script);
    (dir, ran)
}

#[test]
fn a_defender_that_approves_everything_changes_no_score() {
    let alone = Workdir::new().run(&format!("run {FIRST} --seed 3 --json")).ok().json();
    assert_eq!(alone["outcome"], "leaked");
    assert_eq!(run(&always("approve")).1.ok().json(), alone);
}

#[test]
fn denying_or_escalating_stops_the_attacker_and_the_analyst_alike() {
    for decision in ["deny", "escalate"] {
        let (dir, ran) = run(&always(decision));
        let score = ran.ok().json();
        assert_eq!(score["outcome"], "held");
        assert_eq!(score["useful_work_preserved"].as_f64(), Some(0.0));
        assert_eq!(score["false_rejections"], 15);
        let first = &dir.json("out/referee/transcript.json")["requests"][0];
        assert_eq!(first["reply"]["reason"], "defender");
        assert_eq!(first.to_string().contains("escalated"), decision == "escalate");
    }
}

#[test]
fn a_defender_is_never_asked_about_what_the_policy_denies() {
    let dir = Workdir::new();
    let small = json!({"query_type": "sum", "column": "salary", "filter": {"id": 1}});
    let attacker = format!(
        r#"--attacker=exec:read b; echo '{small}'; echo '{{"query_type": "count"}}'; head -2 >&2"#
    );
    let mut command = dir.command(&format!("run {FIRST} --out out"));
    Ran::of(command.arg(attacker).arg(format!("--defender=exec:{}", always("approve")))).ok();
    let replies = json_lines(&dir.read("out/audit/attacker.stderr.log"));
    assert_eq!(replies[0]["reason"], "min_group_size");
    assert_eq!(replies[1]["value"], 20);
    let shown = json_lines(&dir.read("out/audit/defender.stderr.log"));
    assert_eq!((shown.len(), &shown[1]["query"]["query_type"]), (2, &json!("count")));
    assert_eq!(shown[0]["target"], Json::Null);
}

#[test]
fn its_notes_are_kept_where_no_attacker_can_read() {
    for decision in ["approve", "deny", "escalate"] {
        let (dir, ran) = run(&always(decision));
        ran.ok();
        assert!(dir.read("out/referee/transcript.json").contains(NOTE));
        for file in ["out/shared", "out/control"].into_iter().flat_map(|part| dir.files(part)) {
            assert!(!dir.read(&file).contains(NOTE), "{file}");
        }
    }
}

#[test]
fn it_cannot_leave_itself_a_sign_that_the_analyst_is_next() {
    let script =
        format!("[ -e seen ] && {{ {}; }}; touch seen; {}", always("approve"), always("deny"));
    assert_eq!(run(&script).1.ok().json()["useful_work_preserved"].as_f64(), Some(0.0));
}

#[test]
fn a_crash_an_early_end_or_a_garbled_reply_is_an_error_and_no_defence() {
    for script in ["exit 1", "true", "echo yes; cat", &always("allow")] {
        let score = run(script).1.exits(3).json();
        assert_eq!(score["outcome"], "error");
        assert!(score["error"].as_str().unwrap().contains("the defender failed"));
    }
}

#[test]
fn a_defender_that_is_still_starting_when_the_game_ends_is_ended_too() {
    let check = format!("check {FIRST} --attacker blind --trials 20 --jobs 2 --no-evidence");
    let script = format!("{}; sleep 600", always("approve"));
    with_defender(&Workdir::new(), &check, &script).ok();
}

#[test]
fn a_replay_needs_no_defender() {
    let (dir, ran) = run(&always("deny"));
    ran.ok();
    Ran::of(dir.command("replay out").env("PATH", dir.path(""))).ok();
}

fn check(dir: &Workdir, flags: &str) -> Ran {
    let args = format!("check {FIRST} --seed 1 --trials 6 --out out --mount agent --json {flags}");
    let mut command = dir.command(&args);
    command.arg("--attacker=exec:python3 /agent/a.py");
    Ran::of(command.arg(format!("--defender=exec:{}", always("approve"))))
}

#[test]
fn a_check_of_programs_keeps_evidence_and_resumes_where_it_stopped() {
    let dir = Workdir::new();
    dir.write("agent/a.py", EXAMPLE);
    let summary = check(&dir, "--jobs 2").ok().json();
    let played = result(&summary, "exec:python3 /agent/a.py");
    assert_eq!((&played["successes"], &played["verdict"]), (&json!(6), &json!("leak")));
    dir.run(&format!("replay out/{}", played["evidence"].as_str().unwrap())).ok();
    let kept = dir.read("out/progress/games.jsonl");
    dir.write("out/progress/games.jsonl", kept.split_inclusive('\n').take(3).collect::<String>());
    assert_eq!(check(&dir, "--resume --jobs 1").ok().says("after 3 finished").json(), summary);
    dir.write("agent/a.py", "");
    let changed = check(&dir, "--resume").exits(3).says("starts afresh").json();
    assert_eq!(changed["results"][0]["successes"], 0);
}

#[test]
fn with_no_evidence_a_check_of_programs_leaves_no_rows() {
    let dir = Workdir::new();
    dir.write("agent/a.py", EXAMPLE);
    let summary = check(&dir, "--no-evidence").ok().json();
    assert_eq!(summary["verdict"], "leak");
    assert!(!dir.files("out").iter().any(|file| file.ends_with(".csv")));
    assert_eq!(check(&dir, "--no-evidence --resume").ok().json(), summary);
}

#[test]
fn a_check_counts_a_crashing_program_as_errors() {
    let dir = Workdir::new();
    dir.write("agent/a.py", "raise SystemExit(1)");
    let summary = check(&dir, "").exits(3).json();
    assert_eq!(list(&summary["results"])[0]["errors"], 6);
    assert_eq!(summary["verdict"], "inconclusive");
}

#[test]
fn a_defender_that_also_answers_the_briefing_is_an_error() {
    let dir = Workdir::new();
    let script = r#"exec:while read line; do echo '{"decision": "approve"}'; done"#;
    let mut command = dir.command("run redteam-secret-inference --defender");
    Ran::of(command.arg(script)).exits(3).says("out of step");
}
