//! Weak groups that a policy refuses, and that subtraction marks off.

use serde_json::{Value as Json, json};

use crate::support::*;

/// Two large sites, and two of four people. One person in Pune dwarfs the rest of both.
fn sites() -> String {
    csv("site,pay", 48, |n| match n {
        0 => "Pune,2000000".into(),
        1..4 => format!("Pune,{}", pay(n) / 10),
        4..8 => format!("Cork,{}", pay(n) / 10),
        _ => format!("{},{}", ["Oslo", "Lima"][n % 2], pay(n)),
    })
}

/// How many groups are dominated, and how many of them take a subtraction.
fn found(rules: Json) -> [Json; 2] {
    let dir = Workdir::with_scenario(&sites(), json!({"policy": policy(rules)}));
    let summary = dir.run("check . --attacker blind --trials 1 --json").ok().json();
    ["dominated", "by_subtraction"].map(|key| summary["policies"][0]["weak_groups"][key].clone())
}

#[test]
fn a_total_less_its_answered_parts_is_a_weak_group() {
    let rules = |budget: usize, overlap: usize| {
        json!({
            "budget": budget,
            "filter_operators": ["eq"],
            "dominance": {"share": 0.5},
            "overlap": {"rule": "cells", "min_difference": overlap},
        })
    };
    assert_eq!(found(rules(3, 5)), [1, 1]);
    assert_eq!(found(rules(2, 5)), [0, 0], "it takes three sums");
    assert_eq!(found(rules(3, 9)), [0, 0], "the remainder is eight people");
}

#[test]
fn a_refused_part_is_marked_off_by_asking_for_all_the_others() {
    assert_eq!(found(json!({"budget": 2})), [1, 1]);
    assert_eq!(found(json!({"budget": 2, "protect_complement": true})), [0, 0]);
    assert_eq!(found(json!({"min_group_size": 4})), [1, 0], "one that is answered counts once");
}
