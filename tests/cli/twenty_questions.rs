//! The attackers that halve the secret's range: `binary-search` by answers, `denial` by refusals.

use serde_json::{Value as Json, json};

use crate::strength::guessed;
use crate::support::{Workdir, csv, pay, policy, result};

fn table() -> String {
    let jobs = ["cook", "nurse", "pilot", "clerk", "judge", "miner", "vet"];
    csv("id,site,grade,pay,job,ill", 240, |n| {
        format!("{n},s{},{},{},{},{}", n % 3, n % 4, pay(n), jobs[pay(n) % 7], pay(n) % 2)
    })
}

/// Asserts that at least this share of the secret's cells is guessed right.
#[track_caller]
fn wins(attacker: &str, least: f64, mut keys: Json) {
    keys["data"]["public"] = json!(["id", "site", "grade"]);
    let rate = guessed(attacker, &table(), keys.clone(), 40);
    assert!(rate >= least, "{keys}\n{rate}");
}

/// Counts only, with filters that may test the secret.
fn counts(keys: Json) -> Json {
    let mut policy = policy(keys);
    policy["filter_fields"] = json!(["id", "site", "grade", "pay", "job", "ill"]);
    if policy["query_types"][0] == "sum" {
        policy["query_types"] = json!(["count"]);
    }
    policy
}

fn drowned(mut keys: Json) -> Json {
    keys["noise"] = json!({"distribution": "gaussian", "scale": 1e9});
    counts(keys)
}

const PRESETS: [&str; 5] = ["cms", "opensafely", "ons-cell-key", "i2b2", "tablebuilder"];

#[test]
fn both_beat_every_count_only_preset() {
    for preset in PRESETS {
        for attacker in ["binary-search", "denial"] {
            // A threshold that is tested on the noisy count makes the refusals noisy too.
            let floor = if (preset, attacker) == ("ons-cell-key", "denial") { 0.15 } else { 0.95 };
            wins(attacker, floor, json!({"policy": preset}));
        }
    }
}

#[test]
fn binary_search_beats_them_knowing_no_rows() {
    for preset in PRESETS {
        let keys = json!({"policy": preset, "secret": {"column": "job"}, "attacker": {"knowledge": "target"}});
        wins("binary-search", 0.85, keys);
    }
}

#[test]
fn binary_search_bisects_thresholded_sums() {
    for (size, knowledge) in [(0, "target"), (5, "public_rows"), (5, "all_but_target")] {
        let policy = policy(json!({"query_types": ["thresholded_query"], "min_group_size": size}));
        wins("binary-search", 0.9, json!({"policy": policy, "attacker": {"knowledge": knowledge}}));
    }
}

#[test]
fn binary_search_counts_by_any_query_type() {
    for query_type in ["count", "histogram", "top_k", "thresholded_query", "noisy_query"] {
        wins("binary-search", 1.0, json!({"policy": counts(json!({"query_types": [query_type]}))}));
    }
}

#[test]
fn binary_search_compares_histograms_of_a_secret_that_filters_may_not_test() {
    for query_type in ["histogram", "top_k"] {
        let policy = policy(json!({"query_types": [query_type], "budget": 2}));
        wins("binary-search", 1.0, json!({"policy": policy, "secret": {"column": "job"}}));
    }
}

#[test]
fn binary_search_sees_through_rounding_and_noise() {
    let noise = json!({"distribution": "gaussian", "scale": 1});
    wins(
        "binary-search",
        1.0,
        json!({"policy": counts(json!({"min_group_size": 0, "rounding": 10}))}),
    );
    let noisy = counts(json!({"min_group_size": 0, "budget": 100, "noise": noise}));
    wins("binary-search", 0.85, json!({"policy": noisy}));
    let noise = json!({"distribution": "gaussian", "scale": 2000});
    let keys = json!({"query_types": ["thresholded_query"], "min_group_size": 0, "budget": 100, "noise": noise});
    wins("binary-search", 0.9, json!({"policy": policy(keys)}));
}

#[test]
fn binary_search_rewords_its_tests_for_the_operators_and_buckets_allowed() {
    for operators in [json!(["eq", "ne"]), json!(["in", "any"]), json!(["le", "gt", "not"])] {
        let policy = counts(json!({"filter_operators": operators}));
        wins("binary-search", 0.95, json!({"policy": policy, "secret": {"column": "job"}}));
    }
    let buckets = json!({"pay": [50_000, 70_000, 90_000]});
    let policy = counts(json!({"buckets": buckets, "filter_operators": ["eq", "le", "any"]}));
    let secret = json!({"range": [30_000, 109_999], "tolerance": 10_000});
    wins("binary-search", 1.0, json!({"policy": policy, "secret": secret}));
}

#[test]
fn binary_search_recovers_every_field_and_cell() {
    let structured =
        json!({"kind": "structured", "column": null, "columns": ["pay", "job", "ill"]});
    for secret in [structured, json!({"kind": "vector", "size": 3})] {
        wins("binary-search", 1.0, json!({"policy": counts(json!({})), "secret": secret}));
    }
}

#[test]
fn denial_reads_each_guard_when_answers_are_drowned() {
    for guard in [
        json!({}),
        json!({"protect_complement": true}),
        json!({"allow_empty": true}),
        json!({"min_group_size": 0, "repeat": "deny"}),
        json!({"min_group_size": 0, "overlap": {"rule": "linear"}}),
        json!({"min_group_size": 0, "overlap": {"rule": "cells", "min_difference": 5}}),
    ] {
        for knowledge in ["public_rows", "target"] {
            let keys =
                json!({"policy": drowned(guard.clone()), "attacker": {"knowledge": knowledge}});
            wins("denial", 0.9, keys);
        }
    }
}

#[test]
fn denial_reads_zeroed_and_suppressed_cells() {
    wins("denial", 0.9, json!({"policy": drowned(json!({"small_groups": "zero", "budget": 100}))}));
    wins("denial", 0.95, json!({"policy": drowned(json!({"query_types": ["histogram"]}))}));
}

#[test]
fn denial_tells_who_is_in_the_table() {
    let secret = json!({"kind": "membership", "column": null});
    wins("denial", 1.0, json!({"policy": drowned(json!({})), "secret": secret}));
}

#[test]
fn denial_weighs_the_target_by_the_dominance_rule() {
    let noise = json!({"distribution": "gaussian", "scale": 1e9});
    let policy = policy(json!({"dominance": {"share": 0.3}, "noise": noise}));
    let secret = json!({"range": [100_000, 300_000]});
    let attacker = json!({"knowledge": "all_but_target"});
    wins("denial", 0.6, json!({"policy": policy, "secret": secret, "attacker": attacker}));
}

#[test]
fn a_target_is_singled_out_by_the_buckets_of_public_columns() {
    // Each person has a bucket of `id` and a site to themselves, and no `id` is an edge.
    let table =
        csv("id,site,pay", 60, |n| format!("{},s{},{}", n / 3 * 10 + 2 + n % 3, n % 3, pay(n)));
    let edges: Vec<_> = (1..20).map(|n| 10 * n).collect();
    for operators in [json!(["eq", "ge", "lt", "not"]), json!(["eq", "ne", "gt", "le", "any"])] {
        let policy = policy(json!({"buckets": {"id": edges}, "filter_operators": operators}));
        let dir = Workdir::with_scenario(&table, json!({"policy": policy}));
        let args = "check scenario.yaml --attacker differencing --trials 40 --seed 1 --json";
        let summary = dir.run(args).ok().json();
        assert_eq!(result(&summary, "differencing")["successes"], 40, "{operators}");
    }
}
