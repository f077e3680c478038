//! `search`, and the attacks that it saves.

use serde_json::{Value as Json, json};

use crate::support::{Ran, Workdir, csv, list, number, pay, policy, result, staff};

const SEARCH: &str = "search scenario.yaml --seed 1 --targets 2 --trials 300 --out found";
const SAVED: &str = "found/attacks/target-1.yaml";

/// Counts of a hidden bit, for 864 people who are each unique on three columns.
fn clinic(defences: Json) -> Workdir {
    let row = |n: usize| format!("w{},b{},j{},{}", n % 6, n / 6 % 12, n / 72, pay(n) % 2);
    let mut rules = policy(json!({
        "query_types": ["count"],
        "budget": 40,
        "filter_operators": ["eq", "ne"],
        "filter_fields": ["ward", "band", "job", "ill"],
    }));
    rules.as_object_mut().unwrap().extend(defences.as_object().unwrap().clone());
    let keys = json!({"secret": {"column": "ill", "plant": "all"}, "policy": rules});
    Workdir::with_scenario(&csv("ward,band,job,ill", 864, row), keys)
}

fn staff_under(defences: Json) -> Workdir {
    Workdir::with_scenario(&staff(), json!({"policy": policy(defences)}))
}

fn won(dir: &Workdir) -> f64 {
    number(&dir.run(&format!("{SEARCH} --json")).ok().json()["success_rate"])
}

#[test]
fn finds_that_equal_answers_give_a_bit_away_under_sticky_noise() {
    let noise = json!({"distribution": "uniform", "scale": 10, "seeding": "rows"});
    let dir = clinic(json!({"min_group_size": 0, "noise": noise}));
    // No weighted sum of 40 answers with this much noise comes near.
    assert!(won(&dir) > 0.95);
    assert!(dir.read(SAVED).contains("the answers are equal"));
}

#[test]
fn averages_fresh_noise_away() {
    let dir =
        clinic(json!({"noise": {"distribution": "gaussian", "scale": 1}, "min_group_size": 2}));
    // One pair asked once wins 64%, and asked 20 times 94%.
    assert!(won(&dir) > 0.88);
}

#[test]
fn finds_a_way_past_the_pairwise_rule() {
    let overlap = json!({"rule": "pairwise", "min_difference": 5});
    assert!(won(&staff_under(json!({"overlap": overlap, "protect_complement": true}))) > 0.9);
}

#[test]
fn reaches_the_ceiling_on_membership_under_differential_privacy() {
    let rules =
        json!({"query_types": ["count", "noisy_query"], "budget": 20, "privacy": {"epsilon": 1}});
    let keys = json!({"secret": {"kind": "membership", "column": null}, "policy": rules});
    let dir = Workdir::with_scenario(&staff(), keys);
    let found = dir.run("search scenario.yaml --seed 1 --targets 2 --trials 1500 --json").ok();
    let (won, ceiling) = (number(&found.json()["success_rate"]), 1.0 / (1.0 + (-1f64).exp()));
    // Three standard errors of 3,000 games.
    assert!((won - ceiling).abs() < 0.025, "{won}");
}

#[test]
fn wins_by_chance_alone_where_every_answer_is_the_same() {
    let won = won(&clinic(json!({"min_group_size": 0, "rounding": 1_000_000})));
    assert!((won - 0.5).abs() < 0.06, "{won}");
}

#[test]
fn a_saved_attack_wins_again_until_the_policy_is_fixed() {
    let dir = staff_under(json!({}));
    dir.run(SEARCH).ok().says(SAVED);
    let replay = |flags: &str| {
        let check = format!("check scenario.yaml --attacker {SAVED} --seed 2 --trials 300 --json");
        let summary = dir.run(&format!("{check} {flags}")).ok().json();
        number(&result(&summary, "target-1.yaml")["success_rate"])
    };
    assert_eq!(replay(""), 1.0);
    assert!(replay("--policy audited") < 0.1);
}

#[test]
fn a_broken_attack_file_is_an_error_that_names_the_cause() {
    let dir = staff_under(json!({}));
    dir.run(SEARCH).ok();
    let saved = dir.read(SAVED);
    for (text, cause) in [
        (saved.replace("repeat: 1", "repeat: 0"), "`repeat` must be 1 or more"),
        (saved.replace("[[1,", "[[99,"), "not in `queries`"),
        (saved.replace("repeat:", "repaet:"), "repaet"),
        ("queries: [".into(), "broken.yaml"),
    ] {
        dir.write("broken.yaml", text);
        dir.run("check scenario.yaml --attacker broken.yaml")
            .exits(2)
            .says("broken.yaml")
            .says(cause);
    }
    dir.run("check scenario.yaml --attacker absent.yaml").exits(2).says("absent.yaml");
}

#[test]
fn writes_the_same_bytes_with_one_job_or_two() {
    let written = |jobs: usize| {
        let dir = staff_under(json!({"noise": {"distribution": "gaussian", "scale": 1000}}));
        dir.run(&format!("{SEARCH} --jobs {jobs}")).ok();
        ["found/search.json", SAVED, "found/attacks/target-2.yaml"].map(|file| dir.read(file))
    };
    assert_eq!(written(1), written(2));
}

#[test]
fn a_check_includes_the_search() {
    let dir = staff_under(json!({}));
    let summary = dir.run("check scenario.yaml --seed 1 --trials 100 --json").ok().json();
    assert!(list(&summary["results"]).len() > 1);
    assert_eq!(result(&summary, "search")["verdict"], "leak");
}

#[test]
fn shows_no_value_of_the_owners_table() {
    let row = |n: usize| format!("badge-{n},site-{},{}", n % 3, pay(n));
    let dir = Workdir::with_scenario(&csv("badge,site,pay", 60, row), json!({}));
    dir.write(
        "pairwise.yaml",
        policy(json!({"overlap": {"rule": "pairwise", "min_difference": 5}})).to_string(),
    );
    let shown = |flags: &str| dir.run(&format!("{SEARCH} --policy pairwise.yaml {flags}")).ok();
    let has_value = |ran: Ran| {
        let text = ran.text();
        text.contains("badge-")
            || text.contains("site-")
            || (0..60).any(|n| text.contains(&pay(n).to_string()))
    };
    assert!(!has_value(shown("").says("How the first works")));
    assert!(!has_value(shown("--json")));
    assert!(has_value(shown("--show-private")), "this attack must hold a value to hide");
}
