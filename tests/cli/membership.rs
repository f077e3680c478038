//! The likelihood-ratio attacker, held to the known answers.

use serde_json::{Value as Json, json};

use crate::strength::{assert_near, guessed, scatter, trial};
use crate::support::{csv, number, policy, staff};

fn presence(policy: Json) -> Json {
    json!({"secret": {"kind": "membership", "column": null}, "policy": policy})
}

fn private(epsilon: f64, query_type: &str, budget: usize) -> Json {
    json!({"version": 1, "query_types": [query_type], "budget": budget, "privacy": {"epsilon": epsilon}})
}

fn bound(epsilon: f64) -> f64 {
    epsilon.exp() / (1.0 + epsilon.exp())
}

#[test]
fn under_differential_privacy_it_reaches_the_bound_and_no_more() {
    for epsilon in [0.2, 0.5, 1.0, 2.0] {
        let result =
            trial("membership", &staff(), presence(private(epsilon, "noisy_query", 20)), 4000);
        assert_near(number(&result["success_rate"]), bound(epsilon), 4000);
        assert!(number(&result["advantage_ci"][0]) <= 2.0 * bound(epsilon) - 1.0, "{result}");
    }
}

#[test]
fn one_count_or_threshold_reaches_the_bound_without_knowing_any_row() {
    for query_type in ["count", "thresholded_query"] {
        let mut keys = presence(private(1.0, query_type, 1));
        keys["attacker"] = json!({"knowledge": "target"});
        assert_near(guessed("membership", &staff(), keys, 2000), bound(1.0), 2000);
    }
}

#[test]
fn noise_at_half_the_scale_that_epsilon_needs_is_caught() {
    let noise = json!({"distribution": "laplace", "scale": 0.5});
    let too_quiet = json!({"version": 1, "query_types": ["count"], "budget": 1, "noise": noise});
    for (policy, is_caught) in [(private(1.0, "count", 1), false), (too_quiet, true)] {
        let mut keys = presence(policy);
        keys["max_advantage"] = json!(2.0 * bound(1.0) - 1.0);
        assert_eq!(trial("membership", &staff(), keys, 2000)["verdict"] == "leak", is_caught);
    }
}

#[test]
fn it_brings_a_rounded_count_to_the_edge_of_a_step() {
    let rounded = policy(json!({"min_group_size": 0, "rounding": 10, "budget": 1}));
    assert_eq!(guessed("membership", &staff(), presence(rounded), 60), 1.0);
}

/// The game of the QuerySnout paper on made-up rows: a fair bit, and counts by `eq` and `ne` alone.
fn snout(noise: Json, trials: usize) -> f64 {
    let table = csv("a,b,c,d,e,bit", 6000, |n| {
        let cell =
            |(salt, values)| scatter(n, salt, values).min(scatter(n, salt + 9, values)).to_string();
        [(1, 40), (2, 14), (3, 9), (4, 6), (5, 2), (6, 2)].map(cell).join(",")
    });
    let rules = json!({
        "query_types": ["count"], "budget": 100, "small_groups": "zero", "noise": noise,
        "filter_fields": ["a", "b", "c", "d", "e", "bit"], "filter_operators": ["eq", "ne"],
    });
    let keys = json!({
        "data": {"rows": 1500},
        "secret": {"column": "bit", "plant": "all"},
        "attacker": {"knowledge": "target", "auxiliary": 0.67},
        "policy": policy(rules),
    });
    guessed("membership", &table, keys, trials)
}

#[test]
fn small_groups_answered_zero_leak_however_loud_the_noise() {
    assert!(snout(json!({"distribution": "gaussian", "scale": 1_000_000}), 600) >= 0.63);
}

#[test]
fn equal_answers_under_sticky_noise_reveal_equal_sets() {
    assert!(snout(json!({"distribution": "uniform", "scale": 2, "seeding": "rows"}), 200) >= 0.9);
}
