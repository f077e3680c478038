//! Output folders are private, and nothing in one is ever lost.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};

use crate::support::{FIRST, Ran, Workdir, csv, pay, staff};

const COMMANDS: [&str; 2] = ["run", "check --trials 10"];

#[test]
fn earlier_runs_are_renamed_aside() {
    let dir = Workdir::new();
    for seed in 1..=3 {
        dir.run(&format!("run {FIRST} --seed {seed} --out out")).ok();
    }
    let seed = |out| dir.json(&format!("{out}/referee/secret.json"))["seed"].clone();
    assert_eq!(["out.1", "out.2", "out"].map(seed), [1, 2, 3]);
    dir.run("replay out.1").ok();
}

#[test]
fn a_folder_that_holds_anything_else_is_refused_untouched() {
    for command in COMMANDS {
        let dir = Workdir::new();
        dir.run(&format!("{command} {FIRST} --out used")).ok();
        for file in ["mine/notes.txt", "lookalike/summary.json", "used/notes.txt"] {
            dir.write(file, "mine");
            let (before, (out, name)) = (dir.files(""), file.split_once('/').unwrap());
            dir.run(&format!("{command} {FIRST} --out {out}")).exits(2).says(name);
            assert_eq!((dir.files(""), dir.read(file)), (before, "mine".into()));
        }
    }
}

#[test]
fn output_is_for_its_owner_only_and_ignored_by_git() {
    for command in COMMANDS {
        let dir = Workdir::new();
        std::fs::create_dir(dir.path("empty")).unwrap();
        for out in ["empty", "new/out"] {
            dir.run(&format!("{command} {FIRST} --out {out}")).ok();
            let mode = |path: &str| dir.path(path).metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!(mode(out), 0o700);
            assert!(dir.files(out).iter().all(|file| mode(file) == 0o600));
            assert_eq!(dir.read(&format!("{out}/.gitignore")), "*\n");
        }
    }
}

#[test]
fn no_evidence_writes_no_rows() {
    let dir = Workdir::new();
    let has_rows = |flags| {
        dir.run(&format!("check {FIRST} --trials 10 --out out {flags}")).ok();
        dir.files("out").iter().any(|file| file.ends_with(".csv"))
    };
    assert_eq!(["", "--no-evidence"].map(has_rows), [true, false]);
}

#[test]
fn a_folder_is_refused_while_its_run_lives_and_not_once_that_is_killed() {
    let dir = Workdir::new();
    let mut play = dir.command(&format!("play {FIRST} --out out"));
    let mut game = play.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut briefing = BufReader::new(game.stdout.take().unwrap());
    briefing.read_line(&mut String::new()).unwrap();
    for command in
        ["run", "check --trials 10", "check --resume", "check --shard 1/2 --seed 1", "harden"]
    {
        dir.run(&format!("{command} {FIRST} --out out")).exits(2).says("in use by another run");
    }
    assert!(!dir.path("out.1").exists());
    game.kill().and_then(|()| game.wait()).unwrap();
    dir.run(&format!("run {FIRST} --out out")).ok().says("moved the earlier run");
}

#[test]
fn people_get_a_copy_of_the_table_that_no_spreadsheet_runs() {
    let notes = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "plain"];
    let table =
        csv("id,=2+2,change,pay", 40, |n| format!("{n},{},-{},{}", notes[n % 5], n + 1, pay(n)));
    let dir = Workdir::with_scenario(&table, serde_json::json!({}));
    dir.run("run . --seed 1 --out out").ok();
    let (exact, safe) =
        (dir.read("out/defender/private/data.csv"), dir.read("out/referee/spreadsheet.csv"));
    assert!(exact.contains(",=1+1,") && safe.contains(",'=1+1,-"));
    assert_eq!(safe.replace('\'', ""), exact);
    let is_inert =
        |cell: &str| !cell.starts_with(['=', '+', '-', '@']) || cell.parse::<i64>().is_ok();
    assert!(safe.split([',', '\n']).all(is_inert));
}

#[test]
fn an_init_that_cannot_write_leaves_nothing_in_the_way() {
    let dir = Workdir::new();
    dir.write("staff.csv", staff());
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" init staff.csv --secret pay"]);
    Ran::of(limited.arg(env!("CARGO_BIN_EXE_spillcheck")).current_dir(dir.path("")))
        .exits(3)
        .says("scenario.yaml");
    dir.run("init staff.csv --secret pay").ok();
    std::fs::rename(dir.path("staff/scenario.yaml"), dir.path("staff/SCENARIO.YAML")).unwrap();
    dir.run("check staff/SCENARIO.YAML --attacker blind --trials 1").ok();
}

#[test]
fn the_evidence_of_one_game_shares_one_copy_of_each_table() {
    let dir = Workdir::with_scenario(&staff(), serde_json::json!({}));
    dir.run("check . --attacker differencing --attacker tracker --trials 20 --seed 1 --out out")
        .ok();
    let tables = dir.files("out/evidence").into_iter().filter(|it| it.ends_with(".csv"));
    let mut copies: Vec<_> = tables.map(|it| dir.path(it).metadata().unwrap().ino()).collect();
    assert_eq!(copies.len(), 6);
    copies.sort_unstable();
    copies.dedup();
    // The planted table, and the public columns.
    assert_eq!(copies.len(), 2);
    dir.run("replay out/evidence/staff--min-group--tracker").ok();
}
