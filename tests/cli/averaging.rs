//! Averaging 200 answers with Gaussian noise of 1,000, to land within 200.

use serde_json::{Value as Json, json};

use crate::strength::{assert_near, guessed};
use crate::support::{Workdir, csv, list, pay, policy, staff};

fn people(rows: usize) -> String {
    csv("id,site,pay", rows, |n| format!("{n},{},{}", n % 3, pay(n)))
}

fn noisy(seeding: &str, mut keys: Json) -> Json {
    keys["budget"] = json!(200);
    keys["noise"] = json!({"distribution": "gaussian", "scale": 1000, "seeding": seeding});
    json!({"secret": {"tolerance": 200}, "policy": policy(keys)})
}

#[test]
fn repeating_the_target_alone_reaches_the_bound() {
    let keys = noisy("fresh", json!({"min_group_size": 0}));
    assert_near(guessed("averaging", &staff(), keys, 400), 0.995, 400);
}

#[test]
fn one_differencing_pair_errs_twice_as_much() {
    // With `ne` alone, a set with the target and one without are all that can be said.
    let keys = noisy("fresh", json!({"filter_operators": ["ne"]}));
    assert_near(guessed("averaging", &staff(), keys, 600), 0.843, 600);
}

#[test]
fn rotating_others_come_near_the_bound_with_fresh_or_sticky_noise() {
    for (seeding, least) in [("fresh", 5), ("rows", 5), ("query", 5), ("rows", 0)] {
        let keys = noisy(seeding, json!({"min_group_size": least}));
        assert!(guessed("averaging", &people(100), keys, 150) >= 0.97);
    }
}

#[test]
fn slices_of_a_wide_column_come_near_the_bound() {
    assert!(guessed("averaging", &people(2000), noisy("rows", json!({})), 150) >= 0.97);
}

#[test]
fn rules_on_repeats_do_not_stop_it() {
    for rule in
        [json!({"repeat": "deny"}), json!({"repeat": "same_answer"}), json!({"repeat_lockout": 2})]
    {
        assert!(guessed("averaging", &people(100), noisy("fresh", rule), 60) >= 0.95);
    }
}

#[test]
fn rounding_errors_cancel_over_different_splits() {
    let rounded = policy(json!({"budget": 100, "rounding": 2000}));
    let keys = json!({"secret": {"tolerance": 200}, "policy": rounded});
    assert!(guessed("averaging", &people(100), keys, 60) >= 0.95);
}

#[test]
fn it_does_not_apply_to_exact_answers() {
    let dir = Workdir::with_scenario(&staff(), json!({"policy": "min-group"}));
    let args = "check scenario.yaml --attacker averaging --attacker differencing --trials 5 --seed 1 --json";
    let summary = dir.run(args).ok().json();
    let [skipped] = list(&summary["provenance"]["not_applicable"]) else { panic!("{summary}") };
    assert_eq!(skipped["attacker"], "averaging");
}
