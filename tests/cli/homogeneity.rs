//! The target among predictable people, and the guess made with no query at all.

use serde_json::{Value as Json, json};

use crate::strength::assert_reaches;
use crate::support::{Workdir, csv, number, pay, real_data, result};

/// The share of games in which `attacker` guesses right.
#[track_caller]
fn wins(table: &str, keys: Json, attacker: &str, trials: usize) -> f64 {
    let args = format!("check scenario.yaml --attacker {attacker} --trials {trials}");
    let dir = Workdir::with_scenario(table, keys);
    let summary = dir.run(&format!("{args} --seed 1 --no-evidence --json")).ok().json();
    assert_eq!(result(&summary, attacker)["errors"], 0);
    number(&result(&summary, attacker)["cells_recovered"])
}

fn people(pay: impl Fn(usize, usize) -> usize) -> String {
    csv("id,age,site,pay", 600, |n| {
        let age = 18 + n * 7 % 47;
        format!("{n},{age},{},{}", n % 5, pay(n, age))
    })
}

/// The young earn next to nothing.
fn poor_youth() -> String {
    people(|n, age| if age < 24 { pay(n) % 900 } else { pay(n) })
}

fn audited(plant: &str, attacker: Json) -> Json {
    let secret = json!({"range": [0, 400_000], "plant": plant});
    json!({"policy": "audited", "secret": secret, "attacker": attacker})
}

#[test]
fn it_finds_the_poorest_people_with_its_own_queries() {
    let rate = wins(&poor_youth(), audited("target", json!({})), "homogeneity", 100);
    assert!(rate > 0.6, "{rate}");
}

#[test]
fn it_finds_people_who_share_a_value_in_the_middle_of_the_range() {
    let table = people(|n, _| if n % 5 < 3 { 200_000 } else { 3 * pay(n) });
    let rate = wins(&table, audited("target", json!({})), "homogeneity", 100);
    assert!(rate > 0.6, "{rate}");
}

#[test]
fn it_learns_from_auxiliary_or_known_rows() {
    for attacker in [json!({"auxiliary": 0.5}), json!({"knowledge": "all_but_target"})] {
        let rate = wins(&poor_youth(), audited("target", attacker), "homogeneity", 60);
        assert!(rate > 0.9, "{rate}");
    }
}

#[test]
fn nobody_is_predictable_once_the_whole_column_is_redrawn() {
    let rate = wins(&poor_youth(), audited("all", json!({})), "homogeneity", 400);
    assert!(rate < 0.06, "{rate}");
}

#[test]
fn audited_leaks_real_incomes() {
    let Some(path) = real_data("pums.csv") else { return };
    let keys = json!({"data": {"path": path}, "secret": {"column": "income"}, "policy": "audited"});
    assert_reaches(wins("", keys, "homogeneity", 400), 0.5, 400);
}

#[test]
fn audited_leaks_real_working_hours() {
    let Some(path) = real_data("adult.csv") else { return };
    // Far above the baseline of 2%. Totals alone say little of who works the commonest hours.
    for (attacker, published) in [(json!({}), 0.115), (json!({"auxiliary": 0.5}), 0.31)] {
        let secret = json!({"column": "hours_per_week"});
        let keys = json!({"data": {"path": path}, "secret": secret, "policy": "audited", "attacker": attacker});
        assert_reaches(wins("", keys, "homogeneity", 300), published, 300);
    }
}

#[test]
fn blind_predicts_real_values_from_similar_people_and_planted_ones_at_chance() {
    let table = people(|n, _| 50_000 * (1 + n % 5) + pay(n) % 900);
    for attacker in [json!({"auxiliary": 0.5}), json!({"knowledge": "all_but_target"})] {
        let real = wins(&table, audited("none", attacker.clone()), "blind", 50);
        let planted = wins(&table, audited("target", attacker), "blind", 1000);
        assert!(real > 0.95 && (0.008..0.035).contains(&planted), "{real} {planted}");
    }
}
