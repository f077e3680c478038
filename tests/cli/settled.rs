//! Without `--trials`, a check stops when its verdict is settled: by games, or by a proof.

use serde_json::json;

use crate::support::*;

/// The attacker wins about 15% of games, a little more than is allowed.
fn borderline() -> Workdir {
    let noise = json!({"distribution": "gaussian", "scale": 500});
    let policy = json!({"query_types": ["sum"], "budget": 1, "noise": noise});
    Workdir::with_scenario(&staff(), json!({"secret": {"tolerance": 100}, "policy": policy}))
}

#[test]
fn a_clear_result_takes_one_look_and_has_a_wider_interval_for_it() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    let check = |flags: &str| {
        let check = format!("check . --attacker differencing --seed 1 --json {flags}");
        dir.run(&check).ok().json()["results"][0].clone()
    };
    let (stopped, fixed) = (check(""), check("--trials 250"));
    assert_eq!((&stopped["trials"], &stopped["verdict"]), (&json!(250), &json!("leak")));
    assert_eq!(stopped["successes"], fixed["successes"]);
    assert!(number(&stopped["advantage_ci"][0]) < number(&fixed["advantage_ci"][0]));
}

#[test]
fn a_close_result_plays_on_to_the_same_bytes_with_any_jobs_or_shards() {
    let (dir, check) = (borderline(), "check . --attacker blind --attacker differencing --seed 3");
    dir.run(&format!("{check} --out whole --jobs 1")).ok();
    let summary = dir.json("whole/summary.json");
    let games = |attacker| number(&result(&summary, attacker)["trials"]);
    assert!(games("blind") == 250.0 && games("differencing") > 250.0, "{summary}");
    for shard in ["1/3", "3/3"] {
        dir.run(&format!("{check} --out out --shard {shard}")).ok();
    }
    dir.run(&format!("{check} --out out --resume --jobs 2")).ok();
    assert_eq!(dir.read("out/summary.json"), dir.read("whole/summary.json"));
}

#[test]
fn games_kept_before_cells_and_coverage_were_counted_still_resume() {
    let (dir, check) =
        (borderline(), "check . --attacker differencing --trials 600 --seed 1 --json");
    let whole = dir.run(&format!("{check} --out out")).ok().json();
    let mut old = json_lines(&dir.read("out/progress/games.jsonl")).remove(0);
    for key in ["wider", "first_wins", "coverage"] {
        old["result"].as_object_mut().unwrap().remove(key).unwrap();
    }
    dir.write("out/progress/games.jsonl", format!("{old}\n"));
    let resumed = dir.run(&format!("{check} --out out --resume")).ok().says("after 500 finished");
    assert_eq!(resumed.json()["results"][0]["successes"], whole["results"][0]["successes"]);
    assert_eq!(dir.read("out/progress/games.jsonl").lines().count(), 2);
}

#[test]
fn a_proof_settles_what_few_games_cannot_unless_attackers_are_named() {
    let policy = json!({"query_types": ["sum"], "budget": 2, "privacy": {"epsilon": 0.1}});
    let dir = Workdir::with_scenario(&staff(), json!({"policy": policy}));
    let check =
        |flags| dir.run(&format!("check . --trials 10 --seed 1 --json {flags}")).ok().json();
    let (general, named) = (check(""), check("--attacker blind"));
    assert_eq!(
        (&general["verdict"], &named["verdict"]),
        (&json!("no_leak_found"), &json!("inconclusive"))
    );
    let policy = &general["policies"][0];
    assert!(policy["proved"] == true && number(&policy["ceiling"]["advantage"]) < 0.01, "{policy}");
    assert_eq!(policy["exposed"], json!({"people": 0, "of": 60, "exact": true}));
    assert_eq!(list(&named["policies"][0]["untested"]).len(), 1);
}

#[test]
fn on_a_large_table_only_a_plain_leak_ends_the_check_early() {
    let rows = csv("id,pay", 10_001, |n| format!("{n},{}", pay(n)));
    let games = |policy| {
        let keys = json!({"secret": {"tolerance": 100}, "policy": policy});
        let check = "check . --attacker blind --attacker differencing --seed 1 --json";
        let summary = Workdir::with_scenario(&rows, keys).run(check).ok().json();
        assert_eq!(summary["verdict"], "leak");
        ["blind", "differencing"].map(|it| number(&result(&summary, it)["trials"]))
    };
    assert_eq!(games(json!("min-group")), [40.0; 2]);
    let noise = json!({"distribution": "gaussian", "scale": 150});
    assert_eq!(games(json!({"query_types": ["sum"], "budget": 1, "noise": noise})), [250.0; 2]);
}
