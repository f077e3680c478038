//! The `tracker` attacker, against the guards that it is known to beat.

use std::fs;

use serde_json::{Value as Json, json};

use crate::strength::{guessed, scatter, trial};
use crate::support::{FIRST, Workdir, csv, number, policy, real_data, result, staff, staff_paid};

fn exactly(keys: Json) -> Json {
    json!({"secret": {"tolerance": 0}, "policy": policy(keys)})
}

fn pairwise() -> impl Iterator<Item = Json> {
    [(3, false), (3, true), (5, false), (5, true)].into_iter().map(|(difference, protect)| {
        let overlap = json!({"rule": "pairwise", "min_difference": difference});
        policy(json!({"overlap": overlap, "protect_complement": protect}))
    })
}

#[test]
fn under_a_minimum_group_size_alone_two_sums_give_the_value_every_time() {
    for attacker in ["differencing", "tracker"] {
        assert_eq!(guessed(attacker, &staff(), exactly(json!({"budget": 2})), 40), 1.0);
    }
}

#[test]
fn dennings_tracker_wins_with_the_complement_protected_too() {
    for knowledge in ["target", "public_rows"] {
        let mut keys = exactly(json!({"budget": 4, "protect_complement": true}));
        keys["attacker"] = json!({"knowledge": knowledge});
        assert_eq!(guessed("tracker", &staff(), keys, 40), 1.0);
    }
}

#[test]
fn three_sums_beat_pairwise_overlap_on_twenty_rows() {
    for mut policy in pairwise() {
        policy["budget"] = json!(3);
        let dir = Workdir::new();
        dir.write("policy.yaml", policy.to_string());
        let args = format!(
            "check {FIRST} --policy policy.yaml --attacker tracker --trials 200 --seed 1 --json"
        );
        let summary = dir.run(&args).ok().json();
        let result = result(&summary, "tracker");
        assert!(number(&result["cells_recovered"]) >= 0.95, "{policy}\n{result}");
    }
}

#[test]
fn it_beats_pairwise_overlap_on_census_rows() {
    let Some(path) = real_data("pums.csv") else { return };
    let table = fs::read_to_string(path).unwrap();
    for policy in pairwise() {
        let keys = json!({"secret": {"column": "income", "tolerance": 0}, "policy": policy});
        assert_eq!(guessed("tracker", &table, keys, 200), 1.0);
    }
}

#[test]
fn sums_of_two_get_past_the_linear_audit_where_many_share_the_lowest_value() {
    let table = staff_paid(|n| (scatter(n, 1, 90_000) * u64::from(n % 3 > 0)).to_string());
    let keys = json!({"policy": policy(json!({"overlap": {"rule": "linear"}}))});
    assert!(guessed("tracker", &table, keys, 100) >= 0.9);
}

#[test]
fn it_finds_conjunctions_that_span_a_target_whom_differencing_misses() {
    let table = include_str!("../../examples/payroll.csv");
    let mut keys = exactly(json!({"filter_operators": ["eq"]}));
    keys["secret"]["column"] = json!("salary");
    let [plain, searched] =
        ["differencing", "tracker"].map(|by| guessed(by, table, keys.clone(), 100));
    assert!(searched > plain, "{searched} is no more than {plain}");
}

#[test]
fn it_proves_nothing_under_the_cells_rule() {
    let table = csv("id,pay", 40, |n| format!("{n},{}", scatter(n, 1, 90_000)));
    assert_eq!(trial("tracker", &table, json!({"policy": "audited"}), 40)["certain"], 0);
}
