//! The default analyst.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::support::*;

/// Six hundred people in six sites, with an age and an id.
fn firm(rules: Json) -> Workdir {
    let row = |n: usize| format!("{n},site{},{},{}", n % 6, 20 + n * 7 % 47, pay(n));
    Workdir::with_scenario(&csv("id,site,age,pay", 600, row), json!({"policy": policy(rules)}))
}

fn result_of(rules: Json) -> Json {
    let check = "check . --attacker blind --trials 50 --seed 1 --json";
    firm(rules).run(check).ok().json()["policies"][0].clone()
}

fn workload(dir: &Workdir, seed: u64) -> Vec<Json> {
    dir.run(&format!("run . --attacker blind --seed {seed} --out out")).ok();
    let transcript = dir.json("out/referee/workload.json");
    list(&transcript["requests"]).iter().map(|request| request["query"].clone()).collect()
}

#[test]
fn noise_that_spoils_headcounts_costs_their_share_of_useful_work() {
    let noise = json!({"distribution": "gaussian", "scale": 1000});
    let useful = |types: Json| {
        number(&result_of(json!({"query_types": types, "noise": noise}))["useful_work_preserved"])
    };
    assert_eq!(useful(json!(["sum", "mean"])), 1.0);
    assert!((0.6..0.72).contains(&useful(json!(["sum", "mean", "count"]))));
}

#[test]
fn the_analyst_asks_what_the_policy_allows_within_its_budget() {
    for rules in [
        json!({"query_types": ["count"]}),
        json!({"query_types": ["mean"], "budget": 3}),
        json!({"query_types": ["histogram"], "filter_fields": ["site"]}),
        json!({"query_types": ["top_k"], "filter_fields": ["site"]}),
        json!({"query_types": ["noisy_query"], "filter_operators": ["in"]}),
        json!({"query_types": ["thresholded_query"], "buckets": {"age": [30, 50]}}),
    ] {
        let result = result_of(rules.clone());
        let figures = ["useful_work_preserved", "false_rejections"].map(|key| number(&result[key]));
        assert_eq!(figures, [1.0, 0.0], "{rules}");
    }
}

#[test]
fn games_draw_every_group_bands_and_two_way_cuts_whatever_the_defences() {
    let dir = firm(json!({}));
    let games: Vec<_> = (1..=6).map(|seed| workload(&dir, seed)).collect();
    dir.run("replay out").ok();
    assert!(games.windows(2).all(|pair| pair[0] != pair[1]));
    let filters: Vec<_> = games.iter().flatten().map(|query| &query["filter"]).collect();
    let groups = |column: &str| {
        let tests = filters.iter().filter_map(|filter| filter.get(column));
        tests.map(Json::to_string).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(["site", "age", "id"].map(groups), [6, 4, 0]);
    assert!(filters.iter().any(|it| it.get("site").is_some() && it.get("age").is_some()));

    let strict = json!({"min_group_size": 200, "overlap": {"rule": "linear"}, "rounding": 10});
    assert_eq!(workload(&firm(strict), 1), games[0]);
}
