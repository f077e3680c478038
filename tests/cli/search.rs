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
    let row = |n: usize| format!("badge-{n},{}", pay(n));
    let dir = Workdir::with_scenario(&csv("badge,pay", 60, row), json!({}));
    dir.write(
        "pairwise.yaml",
        policy(json!({"overlap": {"rule": "pairwise", "min_difference": 5}})).to_string(),
    );
    let shown = |flags: &str| dir.run(&format!("{SEARCH} --policy pairwise.yaml {flags}")).ok();
    let has_value = |ran: Ran| {
        let text = ran.text();
        text.contains("badge-") || (0..60).any(|n| text.contains(&pay(n).to_string()))
    };
    assert!(!has_value(shown("").says("How the first works")));
    assert!(!has_value(shown("--json")));
    assert!(has_value(shown("--show-private")), "this attack must hold a value to hide");
}

/// 216 people, each unique on three columns of six values, and on no two of them.
fn grid(rules: Json) -> Workdir {
    let row = |n: usize| format!("{},{},{},{}", n % 6, n / 6 % 6, n / 36, pay(n));
    Workdir::with_scenario(&csv("a,b,c,pay", 216, row), json!({"policy": policy(rules)}))
}

#[test]
fn it_and_the_tracker_get_past_the_pairwise_rule_and_noise_with_eq_and_ne_alone() {
    let dir = grid(json!({
        "query_types": ["sum"],
        "filter_operators": ["eq", "ne"],
        "overlap": {"rule": "pairwise", "min_difference": 5},
        "noise": {"distribution": "gaussian", "scale": 100, "seeding": "rows"},
    }));
    assert!(won(&dir) > 0.95);
    let summary = dir.run("check . --attacker tracker --trials 100 --seed 1 --json").ok().json();
    assert!(number(&summary["results"][0]["success_rate"]) > 0.95);
}

#[test]
fn it_uses_whichever_operators_the_policy_allows() {
    for operators in [json!(["in", "not_in"]), json!(["eq", "not"])] {
        assert_eq!(won(&grid(json!({"filter_operators": operators}))), 1.0, "{operators}");
    }
    assert_eq!(won(&staff_under(json!({"filter_operators": ["lt", "le", "gt", "ge"]}))), 1.0);
}

#[test]
fn it_steers_round_what_the_guards_remember_of_published_answers() {
    let rules = policy(json!({"overlap": {"rule": "pairwise", "min_difference": 5}}));
    let published = [30, 31, 60].map(|end| crate::support::sum("pay", json!({"id": {"lt": end}})));
    let keys = json!({"policy": rules, "published": published});
    assert_eq!(won(&Workdir::with_scenario(&staff(), keys)), 1.0);
}

#[test]
fn people_with_several_rows_are_found_beside_auxiliary_rows() {
    let table = csv("who,year,pay", 180, |n| format!("p{},{},{}", n / 3, n % 3, pay(n)));
    let keys = json!({"data": {"unit": "who"}, "attacker": {"auxiliary": 0.5}});
    assert_eq!(won(&Workdir::with_scenario(&table, keys)), 1.0);
}

#[test]
fn a_saved_attack_is_replayed_on_its_own_target_and_warns_where_it_cannot_be() {
    let noise = json!({"distribution": "gaussian", "scale": 3, "seeding": "rows"});
    let table = csv("id,site,pay", 60, |n| format!("{},s{},{}", n / 2, n % 2 + n % 7 * 2, pay(n)));
    let keys = json!({"policy": policy(json!({"query_types": ["mean"], "noise": noise}))});
    let dir = Workdir::with_scenario(&table, keys);
    assert!(won(&dir) > 0.95);
    let check = format!("check . --attacker {SAVED} --trials 100 --json");
    let again = dir.run(&check).ok();
    assert!(number(&again.json()["results"][0]["success_rate"]) > 0.95);
    assert!(!again.text().contains("fitted to one person"));
    dir.write("staff.csv", staff());
    dir.run(&check).ok().says("fitted to one person");
}

#[test]
fn two_saved_attacks_of_one_file_name_both_play() {
    let dir = staff_under(json!({}));
    dir.run(SEARCH).ok();
    dir.run(&format!("{} --policy audited", SEARCH.replace("found", "vain"))).ok();
    let attackers =
        format!("--attacker vain/attacks/target-1.yaml --attacker {SAVED} --attacker {SAVED}");
    let summary = dir.run(&format!("check . {attackers} --trials 50 --json")).ok().json();
    assert_eq!(list(&summary["results"]).len(), 2);
    assert_eq!(result(&summary, "target-1.yaml-2")["verdict"], "leak");
}

#[test]
fn real_values_are_scored_over_many_targets_against_a_measured_baseline() {
    let table = csv("id,ill", 100, |n| format!("{n},{}", u8::from(pay(n).is_multiple_of(5))));
    let keys = json!({"secret": {"column": "ill", "plant": "none"}, "policy": policy(json!({"rounding": 1000}))});
    let found = Workdir::with_scenario(&table, keys).run(&format!("{SEARCH} --json")).ok().json();
    assert_ne!(found["baseline"], 0.5);
    for target in list(&found["targets"]) {
        assert!((0.05..0.95).contains(&number(&target["success_rate"])), "{found}");
    }
}

#[test]
fn a_vast_budget_is_not_rehearsed_in_full() {
    let noise = json!({"distribution": "gaussian", "scale": 300});
    let dir = staff_under(json!({"budget": 1_000_000_000_000u64, "noise": noise}));
    let summary = dir.run("check . --attacker search --trials 3 --seed 1 --json").ok().json();
    assert_eq!(summary["results"][0]["successes"], 3);
}
