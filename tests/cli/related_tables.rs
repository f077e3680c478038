//! Joins, and the secret of whether a person has a row of some kind.

use serde_json::json;

use crate::support::*;

fn hospital(patients: String, rules: serde_json::Value) -> Workdir {
    let dir = Workdir::new();
    let codes = ["B20", "I10", "E11", "J45", "I10"];
    dir.write(
        "diagnoses.csv",
        csv("patient,code", 300, |n| format!("{},{}", n % 120, codes[pay(n) % 5])),
    );
    dir.write("patients.csv", patients);
    let data = json!({"path": "diagnoses.csv", "unit": "patient", "join": [{"path": "patients.csv", "on": "patient"}]});
    dir.write(
        "scenario.yaml",
        json!({"data": data, "secret": {"has": {"code": "B20"}}, "policy": rules}).to_string(),
    );
    dir
}

fn patients(count: usize) -> String {
    csv("patient,age", count, |n| format!("{n},{}", 20 + n % 60))
}

#[test]
fn counts_of_patients_tell_who_has_a_diagnosis_unless_no_filter_can_test_it() {
    let rules = |fields: &[&str]| {
        policy(json!({"query_types": ["count_distinct"], "filter_fields": fields}))
    };
    let check = "check . --seed 1 --trials 40 --json --out out";
    let dir = hospital(patients(120), rules(&["patient", "age", "code"]));
    let summary = dir.run(check).ok().json();
    let differencing = result(&summary, "differencing");
    assert_eq!((&differencing["successes"], &differencing["baseline"]), (&json!(40), &json!(0.5)));
    assert!(number(&differencing["certain"]) > 30.0);
    dir.run(&format!("replay out/{}", differencing["evidence"].as_str().unwrap())).ok();
    let closed = hospital(patients(120), rules(&["patient", "age"])).run(check).ok().json();
    assert_eq!(closed["policies"][0]["proved"], true);
}

#[test]
fn a_key_that_is_missing_or_repeats_is_named() {
    let run = |patients| {
        hospital(patients, json!("min-group")).run("check . --attacker blind --trials 1 --out out")
    };
    run(patients(119)).exits(2).says("the `patient` 119, in row 120 of the main table, is missing");
    run(patients(120) + "7,33\n").exits(2).says("the `patient` 7 repeats");
    run(patients(122)).ok().says("left out 2 rows");
}
