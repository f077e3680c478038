//! A proof can be checked by hand: weights times released values, plus a constant, is the secret.

use num_rational::BigRational;
use serde_json::{Value as Json, json};

use crate::support::{FIRST, Workdir, list, pay, policy, staff, staff_paid, sum};

/// A decimal or a fraction, exactly, from a JSON number or string.
fn exact(json: &Json) -> BigRational {
    let text = json.to_string().replace('"', "");
    match text.split_once('.') {
        Some((whole, places)) => format!("{whole}{places}/1{}", "0".repeat(places.len())).parse(),
        None => text.parse(),
    }
    .unwrap()
}

/// How far the proof in the run folder `out` lands from the secret.
fn miss(dir: &Workdir) -> BigRational {
    let exposure = &dir.json("out/referee/score.json")["exposure"];
    assert!(exposure["proof"].is_array(), "no proof in {exposure}");
    let term = |term: &Json| {
        let id = term["request_id"].as_str().unwrap();
        exact(&term["weight"]) * exact(&dir.json(&format!("out/shared/results/{id}.json"))["value"])
    };
    let total: BigRational = list(&exposure["proof"]).iter().map(term).sum();
    total + exact(&exposure["constant"]) - exact(&dir.json("out/referee/secret.json")["value"])
}

fn misses(csv: &str, keys: Json) -> Vec<BigRational> {
    let dir = Workdir::with_scenario(csv, keys);
    let play = |seed| {
        dir.run(&format!("run scenario.yaml --attacker differencing --seed {seed} --out out")).ok();
        miss(&dir)
    };
    (1..=5).map(play).collect()
}

#[test]
fn a_proof_from_sums_adds_up_to_the_secret() {
    let cents = staff_paid(|n| format!("{}.{:02}", pay(n) as i64 - 70_000, n));
    for keys in [
        json!({}),
        json!({"policy": policy(json!({"protect_complement": true}))}),
        json!({"attacker": {"knowledge": "all_but_target"}, "policy": "audited"}),
    ] {
        assert_eq!(misses(&cents, keys), vec![exact(&json!(0)); 5]);
    }
}

#[test]
fn a_proof_from_means_adds_up_to_the_secret() {
    let keys = json!({"policy": policy(json!({"query_types": ["mean"]}))});
    assert_eq!(misses(&staff(), keys), vec![exact(&json!(0)); 5]);
}

#[test]
fn three_sets_that_are_far_apart_give_a_proof_in_halves() {
    let pairwise = policy(json!({"overlap": {"rule": "pairwise", "min_difference": 5}}));
    let keys = json!({"secret": {"target": {"id": 10}}, "policy": pairwise});
    let dir = Workdir::with_scenario(&staff(), keys);
    let sets = [json!({"le": 10}), json!({"ge": 10, "le": 20}), json!({"le": 20, "ne": 10})];
    let queries = sets.map(|ids| sum("pay", json!({"id": ids})));
    dir.feed("play scenario.yaml --real-data --seed 1 --out out", &queries).ok();
    let score = dir.json("out/referee/score.json");
    let weights: Vec<_> = list(&score["exposure"]["proof"]).iter().map(|t| &t["weight"]).collect();
    assert_eq!(weights, ["1/2", "1/2", "-1/2"]);
    assert_eq!(miss(&dir), exact(&json!(0)));
}

#[test]
fn there_is_no_proof_under_the_cells_rule() {
    let dir = Workdir::new();
    for seed in 1..=5 {
        let args = format!("run {FIRST} --attacker differencing --policy audited --seed {seed}");
        let score = dir.run(&format!("{args} --json")).ok().json();
        assert_eq!(score["exposure"].get("proof"), Some(&Json::Null));
    }
}
