//! `init`, `test`, `list` and `schema`.

use serde_json::json;

use crate::support::{FIRST, Workdir, list, policy, staff};

#[test]
fn what_init_writes_can_be_checked_and_tested() {
    let dir = Workdir::new();
    dir.write("staff.csv", staff());
    dir.run("init staff.csv --secret pay --out audit").ok().says("audit/scenario.yaml");
    let summary = dir.run("check audit --trials 50 --seed 1 --json").ok().json();
    assert_eq!(summary["verdict"], "leak");
    // It expects no leak, which the proposed policy does not achieve until it is edited.
    dir.run("test audit --trials 50").exits(1).says("expected no_leak_found");
    let coarse = policy(json!({"filter_fields": ["site", "grade"]}));
    dir.write("audit/policies/current.yaml", coarse.to_string());
    dir.run("test audit --trials 500").ok();
    assert_eq!(dir.read("staff.csv"), staff());
}

#[test]
fn init_does_not_overwrite_a_scenario() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.write("audit/scenario.yaml", "edited");
    dir.run("init staff.csv --secret pay --out audit").exits(2);
    assert_eq!(dir.read("audit/scenario.yaml"), "edited");
}

#[test]
fn the_first_scenario_meets_its_expectations() {
    let tested = Workdir::new().run(&format!("test {FIRST} --trials 300 --json")).ok().json();
    assert_eq!(list(&tested["results"]).len(), 2);
}

#[test]
fn test_finds_scenarios_and_fails_on_an_unmet_expectation() {
    for (expect, code) in [
        (json!({"policy": "min-group", "verdict": "leak", "min_useful": 0.9}), 0),
        (json!({"policy": "min-group", "verdict": "no_leak_found"}), 1),
        (json!({"policy": "stingy.yaml", "verdict": "leak", "min_useful": 0.1}), 0),
        (json!({"policy": "stingy.yaml", "verdict": "leak", "min_useful": 0.9}), 1),
    ] {
        let dir = Workdir::with_scenario(&staff(), json!({"expect": [expect]}));
        dir.write("stingy.yaml", policy(json!({"min_group_size": 16})).to_string());
        dir.run("test --trials 30").exits(code);
    }
}

#[test]
fn test_with_nothing_to_test_is_an_error() {
    Workdir::new().run("test").exits(2).says("no scenario");
    Workdir::with_scenario(&staff(), json!({})).run("test scenario.yaml").exits(2).says("expect");
}

#[test]
fn list_names_the_built_ins() {
    let dir = Workdir::new();
    let listed = dir.run("list --json").ok().json();
    for (kind, name) in [("scenarios", FIRST), ("presets", "audited"), ("attackers", "blind")] {
        assert!(list(&listed[kind]).iter().any(|entry| entry["name"] == name), "{name}");
        dir.run("list").ok().says(name);
    }
}

#[test]
fn schemas_name_every_key_of_the_files_that_are_written() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.write("policy.json", policy(json!({})).to_string());
    dir.run("run scenario.yaml --out run").ok();
    dir.run("check scenario.yaml --trials 10 --out check").ok();
    for (name, file) in [
        ("scenario", "scenario.yaml"),
        ("policy", "policy.json"),
        ("score", "run/referee/score.json"),
        ("transcript", "run/referee/transcript.json"),
        ("summary", "check/summary.json"),
    ] {
        let schema = dir.run(&format!("schema {name}")).ok().json();
        for key in dir.json(file).as_object().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{name} lacks {key}");
        }
    }
    dir.run("schema query").ok().says("query_type");
    dir.run("schema nonsense").exits(2).says("policy");
}
