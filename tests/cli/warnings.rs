//! What `check` says of a policy before any game.

use serde_json::{Value as Json, json};

use crate::support::*;

/// The warnings in the summary, each of which the terminal must have shown.
fn warnings(table: &str, mut keys: Json, rules: Json) -> String {
    keys["policy"] = policy(rules);
    let check = "check . --attacker blind --trials 1 --json";
    let ran = Workdir::with_scenario(table, keys).run(check).ok();
    let all = ran.json()["policies"][0]["assumptions"]["warnings"].clone();
    let all: Vec<_> = all.as_array().into_iter().flatten().filter_map(Json::as_str).collect();
    assert!(all.iter().all(|warning| ran.stderr.contains(warning)), "{}", ran.stderr);
    all.join("\n")
}

#[test]
fn denials_that_can_depend_on_the_secret_are_warned_of() {
    let of = |secret: Json, rules| warnings(&staff(), json!({"secret": secret}), rules);
    let (pay, site) = (|| json!({"column": "pay"}), || json!({"column": "site"}));
    let histogram = || json!({"query_types": ["histogram", "count"]});
    assert!(of(pay(), json!({"dominance": {"share": 0.6}})).contains("under `dominance`"));
    assert!(of(pay(), json!({"filter_fields": ["id", "pay"]})).contains("select rows by `pay`"));
    assert!(of(site(), histogram()).contains("under `min_group_size` can depend on the secret"));
    let membership = json!({"kind": "membership", "column": null});
    assert!(of(membership, histogram()).contains("which rows are in the table"));

    assert_eq!(of(pay(), json!({})), "");
    // Pay has too many values for a histogram of it to be answered.
    assert_eq!(of(pay(), histogram()), "");
    assert_eq!(of(pay(), json!({"filter_fields": ["pay"], "min_group_size": 0})), "");
}

#[test]
fn cells_that_can_split_a_persons_rows_are_warned_of() {
    let table =
        csv("who,site,term,pay", 90, |n| format!("{},s{},{},{}", n / 3, n / 30, n % 3, pay(n)));
    let of = |fields: Json| {
        let rules =
            json!({"filter_fields": fields, "overlap": {"rule": "cells", "min_difference": 5}});
        warnings(&table, json!({"data": {"unit": "who"}}), rules)
    };
    assert!(of(json!(["who", "site", "term"])).contains("`cells` lets `term` split"));
    assert_eq!(of(json!(["who", "site"])), "");
}
