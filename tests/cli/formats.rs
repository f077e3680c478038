//! What version 1 wrote still opens. The files under `tests/formats/v1` are never edited.

use std::fs;
use std::path::Path;

use crate::support::*;

/// A copy of the stored files. Git cannot hold a run folder's `.gitignore`, so it has none.
fn stored() -> Workdir {
    fn copy(from: &Path, relative: &Path, dir: &Workdir) {
        for entry in fs::read_dir(from.join(relative)).unwrap().map(Result::unwrap) {
            let path = relative.join(entry.file_name());
            match entry.path().is_dir() {
                true => copy(from, &path, dir),
                false => dir.write(path.to_str().unwrap(), fs::read(entry.path()).unwrap()),
            }
        }
    }
    let dir = Workdir::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/v1"), Path::new(""), &dir);
    dir
}

#[test]
fn a_stored_scenario_policy_and_attack_still_play() {
    let check = "check staff.yaml --policy policy.yaml --attacker attack.yaml --trials 20 --json";
    assert_eq!(stored().run(check).ok().json()["results"][0]["successes"], 20);
}

#[test]
fn a_stored_run_still_replays_and_reports() {
    let dir = stored();
    dir.run("replay run").ok();
    assert_eq!(dir.run("report run --json").ok().json()["score"]["outcome"], "leaked");
}

#[test]
fn a_stored_check_still_reports() {
    assert_eq!(stored().run("report check --json").ok().json()["status"], "leak");
}
