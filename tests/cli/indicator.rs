//! Amounts that show whether the target took part, and ways out that must not pass as tested.

use serde_json::{Value as Json, json};

use crate::strength::{guessed, scatter};
use crate::support::{Workdir, csv, pay};

fn members() -> String {
    csv("id,fee,ill,pay", 90, |n| format!("{n},{},{},{}", 500 + scatter(n, 1, 9000), n % 2, pay(n)))
}

fn keys(secret: Json, mut policy: Json) -> Json {
    policy["columns"] = json!(["fee"]);
    policy["budget"] = json!(12);
    policy["filter_fields"] = json!(["id", "ill", "pay"]);
    json!({"data": {"public": ["id", "fee"]}, "secret": secret, "policy": policy})
}

#[test]
fn noise_and_rounding_do_not_hide_a_null_mean_or_a_refusal() {
    let noise = json!({"distribution": "laplace", "scale": 1_000_000});
    for (column, policy) in [
        ("pay", json!({"query_types": ["mean"], "noise": noise})),
        ("pay", json!({"query_types": ["mean"], "rounding": 100_000})),
        ("pay", json!({"query_types": ["thresholded_query"], "noise": noise})),
        ("ill", json!({"query_types": ["sum"], "noise": noise, "dominance": {"share": 0.6}})),
        ("pay", json!({"query_types": ["sum"], "min_group_size": 5, "rounding": 100})),
    ] {
        let rate = guessed("indicator", &members(), keys(json!({"column": column}), policy), 30);
        assert_eq!(rate, 1.0);
    }
}

#[test]
fn a_private_amount_is_measured_first() {
    let policy = json!({"query_types": ["sum"], "min_group_size": 5});
    let mut keys = keys(json!({}), policy);
    keys["data"]["public"] = json!(["id"]);
    assert_eq!(guessed("indicator", &members(), keys, 30), 1.0);
}

#[test]
fn a_published_mean_of_a_public_column_tells_who_is_in_the_table() {
    let keys = json!({
        "secret": {"kind": "membership", "column": null},
        "policy": {"query_types": ["count"], "budget": 0},
        "published": [{"query_type": "mean", "column": "fee"}],
    });
    assert_eq!(guessed("indicator", &members(), keys, 30), 1.0);
}

#[test]
fn what_no_attacker_reads_leaves_the_verdict_open() {
    let closed = json!({"query_types": ["sum"], "budget": 0});
    let counted = json!([{"query_type": "count", "filter": {"pay": {"ge": 70_000}}}]);
    let others =
        json!({"query_types": ["sum"], "budget": 5, "columns": ["pay", "fee"], "rounding": 1e9});
    for (keys, gap) in [
        (json!({"policy": closed, "published": counted}), "`published` answer 1"),
        (
            json!({"data": {"public": ["id"]}, "secret": {"plant": "none"}, "policy": others}),
            "`fee`",
        ),
    ] {
        let dir = Workdir::with_scenario(&members(), keys);
        let summary = dir.run("check . --seed 1 --trials 300 --json").ok().json();
        assert_eq!(summary["verdict"], "inconclusive");
        assert!(summary["policies"][0]["untested"].to_string().contains(gap), "{summary}");
    }
}
