//! spillcheck in a pipeline and a shell.

use serde_json::json;

use crate::support::{FIRST, Ran, Workdir, staff};

/// What JUnit says of one case: `failure`, `error`, `skipped`, or `system-out` for a pass.
#[track_caller]
fn status<'a>(xml: &'a str, case: &str) -> &'a str {
    let (_, rest) = xml.split_once(&format!("<testcase name=\"{case}\"")).unwrap();
    rest.split_once('<').unwrap().1.split([' ', '>']).next().unwrap()
}

#[test]
fn junit_passes_only_what_found_no_leak() {
    let dir = Workdir::new();
    let attackers = "--attacker blind --attacker averaging --attacker differencing";
    for (flags, code, judged, useful) in [
        ("--policy weak --trials 200", 1, "failure", "system-out"),
        ("--policy hardened --trials 200", 0, "system-out", "system-out"),
        ("--policy hardened --trials 5", 4, "failure", "system-out"),
        ("--policy dp --trials 200", 1, "system-out", "failure"),
    ] {
        dir.run(&format!("check {FIRST} {attackers} --ci --out out --junit new/j.xml {flags}"))
            .exits(code);
        let xml = dir.read("new/j.xml");
        let cases =
            ["verdict", "differencing", "useful work", "blind"].map(|case| status(&xml, case));
        assert_eq!(cases, [judged, judged, useful, "skipped"], "{xml}");
    }
}

#[test]
fn junit_fails_a_policy_that_nobody_could_attack() {
    let dir = Workdir::new();
    dir.run(&format!("check {FIRST} --attacker averaging --trials 200 --junit j.xml")).ok();
    let xml = dir.read("j.xml");
    assert_eq!(["verdict", "averaging"].map(|case| status(&xml, case)), ["failure", "skipped"]);
}

#[test]
fn junit_of_test_has_a_case_for_each_expectation() {
    let expect = ["open", "dp"]
        .map(|it| json!({"policy": it, "attacker": "differencing", "verdict": "leak"}));
    let dir = Workdir::with_scenario(&staff(), json!({"expect": expect}));
    dir.run("test --trials 100 --junit j.xml").exits(1);
    let xml = dir.read("j.xml");
    assert_eq!(status(&xml, "open against differencing"), "system-out");
    assert_eq!(status(&xml, "dp against differencing"), "failure");
    dir.run("test --trials 100 --junit j.xml/under").exits(2).says("cannot write --junit");
}

#[test]
fn the_example_workflows_command_writes_the_files_that_it_uploads() {
    let workflow = include_str!("../../examples/github-actions.yml");
    let command = workflow.lines().find_map(|line| line.trim().strip_prefix("run: spillcheck "));
    let args = command.unwrap().replace("\"$SCENARIO\"", FIRST) + " --trials 20";
    let dir = Workdir::new();
    // The second finds the first one's folder in its way.
    dir.run(&args).exits(1);
    dir.run(&args).exits(1);
    let files: Vec<_> =
        workflow.split([' ', '\n']).filter(|it| it.starts_with("results/")).collect();
    assert!(files.len() >= 4 && files.iter().all(|file| dir.path(file).is_file()), "{files:?}");
    assert!(dir.read("results/summary.md").contains("| differencing | 100% of 20 |"));
}

#[test]
fn completions_and_the_manual_page_know_each_commands_flags() {
    let dir = Workdir::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        dir.run(&format!("completions {shell}")).ok().says("junit").says("harden");
    }
    dir.run("completions tcsh").exits(2).says("bash");
    dir.run("man").ok().says(".TH spillcheck 1").says(r"\-\-junit").says("EXIT STATUS");
    assert!(!dir.run("--help").ok().stdout.contains("  man "));
}

#[test]
fn no_color_wins_over_forced_colour() {
    let dir = Workdir::new();
    for args in ["--help", "nonsense"] {
        let is_coloured = |no_color: &str| {
            let mut command = dir.command(args);
            Ran::of(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color))
                .text()
                .contains('\x1b')
        };
        assert_eq!(["", "1"].map(is_coloured), [true, false]);
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code_and_loses_no_file() {
    let dir = Workdir::new();
    let check = format!("check {FIRST} --trials 10 --out out --junit j.xml --fail-on-leak");
    for (args, code) in [
        (check.as_str(), 1),
        ("report out", 0),
        ("report out --json", 0),
        ("completions bash", 0),
        ("man", 0),
        ("schema summary", 0),
        ("--help", 0),
    ] {
        // The reading end is dropped at once.
        let (_, writer) = std::io::pipe().unwrap();
        let ran = Ran::of(dir.command(args).stdout(writer)).exits(code);
        assert!(!ran.stderr.contains("panicked") && !ran.stderr.contains("error:"), "{ran:?}");
    }
    assert_eq!(status(&dir.read("j.xml"), "verdict"), "failure");
}
