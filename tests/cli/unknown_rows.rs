//! Attackers and the referee under `knowledge: target`, where nobody is told the other rows.

use serde_json::{Value as Json, json};

use crate::strength::{guessed, scatter};
use crate::support::{Workdir, csv, list, policy, sum};

/// A thousand people, none of whom is unique on one column.
fn town() -> String {
    csv("age,school,area,sex,car,pay", 1000, |n| {
        let cells = [(1, 60), (2, 12), (3, 5), (4, 2), (5, 2), (6, 90_000)];
        cells.map(|(salt, bound)| (1 + scatter(n, salt, bound)).to_string()).join(",")
    })
}

fn keys(rules: Json) -> Json {
    json!({"attacker": {"knowledge": "target"}, "policy": policy(rules)})
}

#[test]
fn the_tracker_multiplies_out_ne_where_it_has_no_any_or_not() {
    for operators in [json!(["eq", "ne"]), json!(["not_in"])] {
        let mut keys = keys(json!({"filter_operators": operators}));
        keys["secret"] = json!({"tolerance": 0});
        assert!(guessed("tracker", &town(), keys, 40) >= 0.95);
    }
}

#[test]
fn binary_search_counts_with_the_sum_or_mean_of_another_column() {
    for (query_type, knowledge) in [("sum", "target"), ("mean", "target"), ("sum", "public_rows")] {
        let fields = ["age", "school", "area", "sex", "car", "pay"];
        let mut keys =
            keys(json!({"query_types": [query_type], "columns": ["age"], "filter_fields": fields}));
        keys["attacker"]["knowledge"] = json!(knowledge);
        assert!(guessed("binary-search", &town(), keys, 40) >= 0.95);
    }
}

#[test]
fn sizes_that_look_wrong_on_stand_in_rows_stop_no_attacker() {
    let keys = keys(json!({"min_group_size": 400, "protect_complement": true}));
    for (attacker, least) in [("differencing", 0.95), ("tracker", 0.95), ("reconstruction", 0.3)] {
        assert!(guessed(attacker, &town(), keys.clone(), 40) >= least);
    }
}

/// How often `differencing` finds person 0. It first bets on `street`, which has most values but
/// ten people to each. Only `desk` sets them apart.
fn found_after_a_lost_bet(query_types: Json, high: u64) -> f64 {
    let table = csv("street,desk,pay", 400, |n| {
        let desk = if n == 0 { 15 } else { [n % 15, 16 + n % 5][n % 2] };
        format!("{},{desk},{}", (n / 10 + 20) % 40, 50 + n % 7)
    });
    let mut keys = keys(json!({"filter_operators": ["ge", "le"], "query_types": query_types}));
    keys["secret"] = json!({"target": {"desk": 15}, "range": [0, high], "tolerance": 0});
    guessed("differencing", &table, keys, 40)
}

#[test]
fn a_solution_outside_the_prior_is_dropped_for_the_next_plan() {
    assert!(found_after_a_lost_bet(json!(["sum"]), 100) >= 0.95);
}

#[test]
fn counts_expose_a_lost_bet_whose_total_the_prior_allows() {
    assert!(found_after_a_lost_bet(json!(["sum", "count"]), 100_000) >= 0.95);
}

/// Whether these requests narrow down person 7 of twenty, whose pay is 1, like everyone's.
fn narrows(requests: &[Json]) -> bool {
    let table = csv("age,site,pay", 20, |n| format!("{n},{},1", n % 2));
    let mut keys = keys(json!({}));
    keys["secret"] = json!({"target": {"age": 7}, "values": [0, 1], "plant": "none"});
    keys["policy"]["filter_fields"] = json!(["age", "site", "pay"]);
    let dir = Workdir::with_scenario(&table, keys);
    dir.feed("play . --real-data --seed 1 --out out", requests).ok();
    list(&dir.json("out/referee/score.json")["success_by"]).contains(&json!("narrowed"))
}

fn count(filter: Json) -> Json {
    json!({"query_type": "count", "filter": filter})
}

#[test]
fn a_difference_is_a_proof_only_by_logic_or_with_counts() {
    let cuts = [7, 8].map(|age| json!({"age": {"ge": age}}));
    let sums = cuts.clone().map(|cut| sum("pay", cut));
    assert!(!narrows(&sums));
    assert!(narrows(&[sums, cuts.map(count)].concat()));
    let others = json!({"not": {"age": 7, "site": 1}});
    assert!(narrows(&[sum("pay", json!({})), sum("pay", others)]));
}

#[test]
fn a_full_total_pins_its_members_only_once_they_are_counted() {
    assert!(!narrows(&[sum("pay", json!({}))]));
    assert!(narrows(&[sum("pay", json!({})), count(json!({}))]));
    assert!(!narrows(&[count(json!({"pay": 1}))]));
    assert!(narrows(&[count(json!({"pay": 1})), count(json!({}))]));
}
