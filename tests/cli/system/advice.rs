//! What an owner is told of a system that breaks its claim.

use serde_json::json;

use super::{claiming, play};
use crate::support::*;

#[test]
fn a_system_that_breaks_its_promise_is_to_be_mended_and_has_no_ceiling() {
    let dir = claiming(json!({"min_group_size": 0, "privacy": {"epsilon": 1}}));
    let check = "check . --attacker differencing --trials 60";
    play(&dir, check, json!({})).ok().says("no ceiling is known");
    let summary = dir.read("out/summary.md");
    assert!(summary.contains("Mend the system") && !summary.contains("ower <code>epsilon"));
}

#[test]
fn a_game_whose_answers_break_the_policy_is_not_called_held() {
    let dir = claiming(json!({}));
    dir.write("system.sh", "exec python3 mock.py '{}'");
    let lines = [sum("pay", json!({"id": 0})), sum("pay", json!({"id": 1}))];
    dir.write("lines", lines.map(|line| format!("{line}\n")).concat());
    let mut play = dir.command("play . --real-data --seed 1 --out out");
    play.arg("--system=exec:sh system.sh").stdin(std::fs::File::open(dir.path("lines")).unwrap());
    let ran = Ran::of(&mut play).ok().says("LEAKED (answers broke the policy)");
    assert!(!ran.text().contains("HELD") && dir.read("out/report.html").contains("<title>Leak"));
}
