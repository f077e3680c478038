//! Every kind of secret can be measured through whichever query types a policy allows.

use serde_json::{Value as Json, json};

use crate::strength::{assert_near, guessed, scatter};
use crate::support::{csv, pay, policy};

fn clinic() -> String {
    csv("id,site,pay,smoker,blood", 240, |n| {
        let smoker = ["no", "yes"][scatter(n, 1, 2) as usize];
        format!("{n},{},{},{smoker},{}", n % 3, pay(n), ["A", "B", "O"][scatter(n, 2, 3) as usize])
    })
}

#[track_caller]
fn always_wins(secret: Json, rules: Json) {
    for knowledge in ["target", "public_rows", "all_but_target"] {
        let keys = json!({
            "data": {"public": ["id", "site"]},
            "secret": secret,
            "attacker": {"knowledge": knowledge},
            "policy": policy(rules.clone()),
        });
        assert_eq!(guessed("differencing", &clinic(), keys, 20), 1.0);
    }
}

#[test]
fn a_count_filtered_on_a_two_valued_text_secret_measures_it() {
    let rules = json!({"query_types": ["count"], "filter_fields": ["id", "site", "smoker"]});
    always_wins(json!({"column": "smoker"}), rules);
}

#[test]
fn sums_and_histograms_recover_a_structured_secret() {
    let secret =
        json!({"kind": "structured", "column": null, "columns": ["pay", "smoker", "blood"]});
    always_wins(secret, json!({"query_types": ["sum", "histogram"]}));
}

#[test]
fn a_vector_and_a_bucket_are_recovered() {
    always_wins(json!({"kind": "vector", "size": 3}), json!({}));
    always_wins(json!({"kind": "vector", "column": null, "bucket": {"id": {"lt": 3}}}), json!({}));
}

#[test]
fn membership_shows_in_counts_and_in_histograms() {
    for query_type in ["count", "histogram"] {
        always_wins(
            json!({"kind": "membership", "column": null}),
            json!({"query_types": [query_type]}),
        );
    }
}

#[test]
fn all_of_epsilon_goes_on_one_sum_where_a_query_may_ask_for_it() {
    let rules = json!({"query_types": ["sum", "noisy_query"], "min_group_size": 0, "privacy": {"epsilon": 100}});
    let keys = json!({"secret": {"range": [0, 100_000]}, "policy": policy(rules)});
    // The tolerance is one scale of the noise.
    assert_near(guessed("differencing", &clinic(), keys, 600), 1.0 - (-1f64).exp(), 600);
}
