//! Medians, extremes and variances: what attackers make of them, and what they prove.

use serde_json::json;

use crate::support::*;

fn rate(query_type: &str, attacker: &str) -> f64 {
    let table = csv("id,site,pay", 200, |n| format!("{n},S{},{}", n % 5, pay(n)));
    let dir = Workdir::with_scenario(
        &table,
        json!({"policy": policy(json!({"query_types": [query_type], "budget": 40}))}),
    );
    let summary = dir
        .run(&format!("check . --attacker {attacker} --trials 150 --seed 1 --json --out out"))
        .ok()
        .json();
    number(&summary["results"][0]["success_rate"])
}

#[test]
fn a_median_alone_or_a_maximum_alone_gives_a_salary_away() {
    assert!(rate("median", "order-statistics") >= 0.7);
    assert!(rate("max", "order-statistics") >= 0.55);
    assert!(rate("stddev", "dispersion") >= 0.25);
}

#[test]
fn a_maximum_that_rises_with_one_person_is_proof_in_a_game_and_in_a_log() {
    let table = csv("id,pay", 12, |n| format!("{n},{}", 1000 + n));
    let rules = policy(json!({"query_types": ["max"]}));
    let secret = json!({"target": {"id": 11}, "range": [2000, 9000]});
    let dir = Workdir::with_scenario(&table, json!({"policy": rules, "secret": secret}));
    let max = |below: usize| json!({"query_type": "max", "column": "pay", "filter": {"id": {"lt": below}}});
    let is_narrowed = |queries: &[_]| {
        dir.feed(
            "play . --real-data --seed 1 --out run",
            &[queries, &[json!({"guess": 0})]].concat(),
        )
        .ok();
        list(&dir.json("run/referee/score.json")["success_by"]).contains(&json!("narrowed"))
    };
    assert!(is_narrowed(&[max(11), max(12)]));
    assert!(!is_narrowed(&[max(12)]));

    dir.write(
        "log",
        format!(
            "{}\n{}\n",
            json!({"query": max(11), "value": 1010}),
            json!({"query": max(12), "value": 1011})
        ),
    );
    let found =
        dir.run("exposure staff.csv --secret pay --log log --tolerance 0 --json").ok().json();
    assert_eq!(Vec::from_iter(list(&found["pinned"]).iter().map(|it| &it["row"])), [11]);
}

#[test]
fn privacy_refuses_what_it_has_no_mechanism_for() {
    let rules = json!({"query_types": ["median"], "budget": 5, "privacy": {"epsilon": 1}});
    Workdir::with_scenario(&staff(), json!({"policy": rules}))
        .run("check .")
        .exits(2)
        .says("no mechanism for `median`");
}
