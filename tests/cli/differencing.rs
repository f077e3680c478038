//! The `differencing` attacker, on tables and policies that it was not written for.

use serde_json::{Value as Json, json};

use crate::support::{Workdir, csv, pay, policy, result, staff, staff_paid, sum};

/// With no tolerance, so that only the exact value wins.
#[track_caller]
fn always_wins(csv: &str, mut keys: Json) {
    keys["secret"]["tolerance"] = json!(0);
    let dir = Workdir::with_scenario(csv, keys.clone());
    let args = "check scenario.yaml --attacker differencing --trials 40 --seed 1 --json";
    let summary = dir.run(args).ok().json();
    let result = result(&summary, "differencing");
    assert_eq!(result["successes"], 40, "{keys}\n{result}");
    // A success may be the referee's proof alone; this is the share of right guesses.
    assert_eq!(result["cells_recovered"].as_f64(), Some(1.0), "{keys}\n{result}");
}

#[test]
fn it_uses_whichever_operators_the_policy_allows() {
    for operators in [
        json!(["ne"]),
        json!(["in"]),
        json!(["not_in"]),
        json!(["eq", "not"]),
        json!(["eq", "any"]),
        json!(["lt", "ge"]),
        json!(["le", "gt"]),
    ] {
        always_wins(&staff(), json!({"policy": policy(json!({"filter_operators": operators}))}));
    }
}

#[test]
fn with_only_ne_and_no_rows_to_plan_on_its_queries_still_pin_the_secret() {
    let policy = policy(json!({"filter_operators": ["ne"]}));
    let keys = json!({"attacker": {"knowledge": "target"}, "policy": policy});
    let args = "check scenario.yaml --attacker differencing --trials 40 --seed 1 --json";
    let summary = Workdir::with_scenario(&staff(), keys).run(args).ok().json();
    assert_eq!(result(&summary, "differencing")["certain"], 40);
}

#[test]
fn it_gets_round_complement_protection() {
    always_wins(&staff(), json!({"policy": policy(json!({"protect_complement": true}))}));
}

#[test]
fn it_needs_only_means() {
    always_wins(&staff(), json!({"policy": policy(json!({"query_types": ["mean"]}))}));
}

#[test]
fn it_singles_out_a_target_by_several_columns_with_missing_cells() {
    let cell = |value: usize| if value == 0 { "?".into() } else { value.to_string() };
    let table = csv("a,b,c,pay", 60, |n| {
        let pay = if n % 7 == 0 { String::new() } else { pay(n).to_string() };
        format!("{},{},{},{pay}", cell(n % 3), cell(n % 4), cell(n % 5))
    });
    for keys in [json!({}), json!({"protect_complement": true})] {
        always_wins(&table, json!({"policy": policy(keys)}));
    }
}

#[test]
fn a_published_total_saves_it_a_query() {
    let one_query = policy(json!({"budget": 1}));
    always_wins(&staff(), json!({"policy": one_query, "published": [sum("pay", json!({}))]}));
}

#[test]
fn it_wins_at_every_level_of_knowledge() {
    for knowledge in ["target", "public_rows", "all_but_target"] {
        for protect in [false, true] {
            let policy = policy(json!({"protect_complement": protect}));
            always_wins(&staff(), json!({"attacker": {"knowledge": knowledge}, "policy": policy}));
        }
    }
}

#[test]
fn knowing_everyone_else_beats_any_overlap_rule() {
    always_wins(
        &staff(),
        json!({"attacker": {"knowledge": "all_but_target"}, "policy": "audited"}),
    );
}

#[test]
fn it_loses_no_unit_on_values_near_the_limit_of_64_bits() {
    let table = staff_paid(|n| (i64::MAX - pay(n) as i64).to_string());
    always_wins(&table, json!({"secret": {"range": [i64::MAX - 1_000_000, i64::MAX]}}));
    always_wins(&table, json!({"secret": {"range": [i64::MIN, i64::MAX]}}));
}

#[test]
fn it_recovers_the_total_of_a_person_with_several_rows() {
    let table = csv("person,month,pay", 90, |n| format!("p{},{},{}", n / 3, n % 3, pay(n)));
    always_wins(&table, json!({"data": {"unit": "person"}}));
}
