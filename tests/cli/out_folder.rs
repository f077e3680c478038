//! Output folders are private, and nothing in one is ever lost.

use std::os::unix::fs::PermissionsExt;

use crate::support::{FIRST, Workdir};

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
