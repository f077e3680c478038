//! The `reconstruction` attacker.

use serde_json::{Value as Json, json};

use crate::strength::{assert_reaches, guessed};
use crate::support::{Workdir, csv, list, pay, policy, staff};

fn bits_recovered(rules: Json) -> f64 {
    let secret = json!({"kind": "vector", "column": "bit", "size": 200});
    let table = csv("id,bit", 200, |n| format!("{n},{}", n % 2));
    guessed("reconstruction", &table, json!({"secret": secret, "policy": policy(rules)}), 4)
}

#[test]
fn it_recovers_200_bits_from_noisy_sums_as_well_as_the_literature() {
    let noise = json!({"distribution": "gaussian", "scale": 4});
    for (budget, published) in [(800, 0.96), (2000, 0.998)] {
        let share = bits_recovered(json!({"budget": budget, "noise": noise}));
        assert_reaches(share, published, 4 * 200);
    }
}

#[test]
fn it_recovers_bits_from_counts_filtered_on_them_under_sticky_laplace_noise() {
    let share = bits_recovered(json!({
        "query_types": ["count"],
        "filter_fields": ["id", "bit"],
        "budget": 1700,
        "noise": {"distribution": "laplace", "scale": 2, "seeding": "rows"},
    }));
    assert!(share >= 0.98, "{share}");
}

#[test]
fn bounds_give_it_200_bits_from_150_exact_sums() {
    assert_eq!(bits_recovered(json!({"budget": 150})), 1.0);
}

#[test]
fn it_finds_one_exact_value_under_size_limits_with_any_operators_and_knowledge() {
    for (rules, knowledge) in [
        (json!({"protect_complement": true}), "public_rows"),
        (json!({"overlap": {"rule": "pairwise", "min_difference": 3}}), "public_rows"),
        (json!({"query_types": ["mean"]}), "public_rows"),
        (json!({"filter_operators": ["in"]}), "public_rows"),
        (json!({"filter_operators": ["ne"]}), "public_rows"),
        (json!({"filter_operators": ["lt", "ge"]}), "public_rows"),
        (json!({}), "target"),
        (json!({}), "all_but_target"),
    ] {
        let keys = json!({
            "secret": {"tolerance": 0},
            "attacker": {"knowledge": knowledge},
            "policy": policy(rules),
        });
        assert_eq!(guessed("reconstruction", &staff(), keys.clone(), 20), 1.0, "{keys}");
    }
}

#[test]
fn it_finds_a_row_of_a_number_and_a_word() {
    let row = |n: usize| format!("{n},{},{}", pay(n), ["a", "b", "c"][pay(n) % 3]);
    let keys = json!({
        "secret": {"kind": "row", "column": null, "columns": ["pay", "ward"]},
        "policy": policy(json!({"budget": 40, "filter_fields": ["id", "ward"]})),
    });
    assert_eq!(guessed("reconstruction", &csv("id,pay,ward", 600, row), keys, 20), 1.0);
}

#[test]
fn it_says_why_it_cannot_play() {
    let counts = json!({"policy": policy(json!({"query_types": ["count"]}))});
    let check = "check scenario.yaml --attacker reconstruction --trials 5 --seed 1 --json";
    let summary = Workdir::with_scenario(&staff(), counts).run(check).ok().json();
    assert!(
        summary["provenance"].to_string().contains("no sum or mean of the secret"),
        "{summary}"
    );
    assert!(list(&summary["results"]).iter().all(|own| own["attacker"] != "reconstruction"));
}
