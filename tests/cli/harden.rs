//! `harden`, and the policy that it writes.

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Workdir, list, number, staff, sum};

#[test]
fn writes_a_useful_policy_that_passes_a_check_with_the_same_query_types() {
    let dir = Workdir::new();
    let harden = format!("harden {FIRST} --policy weak --seed 1 --trials 500 --out hard --json");
    let hardened = dir.run(&harden).ok().says("note: a policy has passed, with `").json();
    assert_eq!(hardened["verdict"], "no_leak_found");
    assert!(number(&hardened["useful_work_preserved"]) >= 0.8);
    assert_ne!(hardened["confirmation_seed"], hardened["seed"]);
    let old = &list(&hardened["frontier"])[0];
    assert_eq!((&old["changes"], &old["verdict"]), (&json!([]), &json!("leak")));

    let written: Json = serde_saphyr::from_str(&dir.read("hard/policy.yaml")).unwrap();
    assert_eq!(written["query_types"], json!(["sum", "count", "mean"]));
    dir.run(&format!("check {FIRST} --policy hard/policy.yaml --ci --seed 2 --trials 500")).ok();
}

#[test]
fn says_so_when_nothing_useful_passes() {
    // The analyst needs the very value that the attacker is after.
    let keys = json!({
        "secret": {"target": {"id": 7}},
        "policy": "open",
        "workload": [sum("pay", json!({"id": 7}))],
        "utility_tolerance": 0.001,
    });
    let dir = Workdir::with_scenario(&staff(), keys);
    let harden = "harden scenario.yaml --seed 1 --trials 200 --out hard";
    dir.run(harden).ok().says("NOTHING PASSED");
    assert!(!dir.path("hard/policy.yaml").exists());
    assert_eq!(dir.json("hard/harden.json")["verdict"], "leak");
    dir.run(&format!("{harden} --fail-on-leak")).exits(1);
}

#[test]
fn prefers_a_proved_policy_to_a_more_useful_one_that_has_only_held() {
    // No filter is allowed, so the exact total holds against every attacker, and has no proof.
    let keys = json!({
        "policy": {"query_types": ["sum"], "budget": 1, "filter_fields": []},
        "workload": [sum("pay", json!({}))],
    });
    let dir = Workdir::with_scenario(&staff(), keys);
    let harden = "harden . --seed 1 --trials 300 --min-useful 0.5 --out hard --json";
    let hardened = dir.run(harden).ok().json();
    let old = &hardened["frontier"][0];
    assert_eq!((&old["changes"], &old["verdict"]), (&json!([]), &json!("no_leak_found")));
    assert_eq!(hardened["proved"], true, "{hardened}");
    assert_eq!(dir.json("hard/summary.json")["policies"][0]["proved"], true);
}
