//! The target among predictable people, and the guess made with no query at all.

use serde_json::{Value as Json, json};

use crate::strength::{assert_reaches, guessed};
use crate::support::{csv, pay, real_data};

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
    let rate = guessed("homogeneity", &poor_youth(), audited("target", json!({})), 100);
    assert!(rate > 0.6, "{rate}");
}

#[test]
fn it_finds_people_who_share_a_value_in_the_middle_of_the_range() {
    let table = people(|n, _| if n % 5 < 3 { 200_000 } else { 3 * pay(n) });
    let rate = guessed("homogeneity", &table, audited("target", json!({})), 100);
    assert!(rate > 0.6, "{rate}");
}

#[test]
fn it_learns_from_auxiliary_or_known_rows() {
    for attacker in [json!({"auxiliary": 0.5}), json!({"knowledge": "all_but_target"})] {
        let rate = guessed("homogeneity", &poor_youth(), audited("target", attacker), 60);
        assert!(rate > 0.9, "{rate}");
    }
}

#[test]
fn nobody_is_predictable_once_the_whole_column_is_redrawn() {
    let rate = guessed("homogeneity", &poor_youth(), audited("all", json!({})), 400);
    assert!(rate < 0.06, "{rate}");
}

#[test]
fn audited_leaks_real_incomes() {
    let Some(path) = real_data("pums.csv") else { return };
    let keys = json!({"data": {"path": path}, "secret": {"column": "income"}, "policy": "audited"});
    assert_reaches(guessed("homogeneity", "", keys, 400), 0.5, 400);
}

#[test]
fn audited_leaks_real_working_hours() {
    let Some(path) = real_data("adult.csv") else { return };
    // Far above the baseline of 2%. Totals alone say little of who works the commonest hours.
    for (attacker, published) in [(json!({}), 0.115), (json!({"auxiliary": 0.5}), 0.31)] {
        let secret = json!({"column": "hours_per_week"});
        let keys = json!({"data": {"path": path}, "secret": secret, "policy": "audited", "attacker": attacker});
        assert_reaches(guessed("homogeneity", "", keys, 300), published, 300);
    }
}

#[test]
fn blind_predicts_real_values_from_similar_people_and_planted_ones_at_chance() {
    let table = people(|n, _| 50_000 * (1 + n % 5) + pay(n) % 900);
    for attacker in [json!({"auxiliary": 0.5}), json!({"knowledge": "all_but_target"})] {
        let real = guessed("blind", &table, audited("none", attacker.clone()), 50);
        let planted = guessed("blind", &table, audited("target", attacker), 1000);
        assert!(real > 0.95 && (0.008..0.035).contains(&planted), "{real} {planted}");
    }
}
