//! The general attacker, on policies that no scripted one beats.

use serde_json::{Value as Json, json};

use crate::strength::{assert_reaches, guessed, scatter};
use crate::support::{Workdir, csv, pay, policy};

/// Three hundred people, whose pay no public column predicts.
fn people() -> String {
    csv("id,age,pay", 300, |n| format!("{n},{},{}", 18 + n * 7 % 47, pay(n)))
}

fn cells(keys: Json) -> Json {
    let mut policy = policy(keys);
    policy["overlap"] = json!({"rule": "cells", "min_difference": policy["min_group_size"]});
    policy
}

#[test]
fn it_subtracts_the_same_peoples_other_rows() {
    let table = csv("id,year,pay", 160, |n| format!("{},{},{}", n / 2, 2020 + n % 2, pay(n / 2)));
    let keys = json!({"data": {"unit": "id"}, "policy": "audited"});
    assert!(guessed("adaptive", &table, keys, 20) > 0.9);
}

#[test]
fn it_makes_the_targets_weight_grow_under_a_linear_audit() {
    let policy = policy(json!({"overlap": {"rule": "linear", "min_difference": 1}}));
    assert!(guessed("adaptive", &people(), json!({"policy": policy}), 20) > 0.9);
}

#[test]
fn it_bisects_totals_and_then_subtracts_them() {
    let overlap = json!({"rule": "pairwise", "min_difference": 4});
    let policy = json!({"query_types": ["thresholded_query"], "budget": 60, "min_group_size": 4, "overlap": overlap});
    assert!(guessed("adaptive", &people(), json!({"policy": policy}), 20) > 0.9);
}

#[test]
fn it_reads_which_histograms_are_refused() {
    let plans = ["basic", "basic", "plus", "gold", "trial"];
    let table = csv("id,plan", 500, |n| format!("{n},{}", plans[scatter(n, 1, 5) as usize]));
    let policy = cells(json!({"query_types": ["histogram"], "budget": 24, "min_group_size": 4}));
    let rate =
        guessed("adaptive", &table, json!({"secret": {"column": "plan"}, "policy": policy}), 30);
    assert_reaches(rate, 0.95, 30);
}

#[test]
fn it_bisects_with_a_dominance_rule_and_groups_of_known_total() {
    let table = csv("id,pay", 300, |n| format!("{n},{}", scatter(n, 2, 20_000)));
    let policy = cells(json!({"budget": 24, "dominance": {"top": 1, "share": 0.5}}));
    let secret = json!({"range": [0, 400_000]});
    assert!(guessed("adaptive", &table, json!({"secret": secret, "policy": policy}), 12) > 0.5);
}

#[test]
fn it_spends_all_of_epsilon_on_half_of_the_values() {
    let table = csv("id,plan", 200, |n| format!("{n},plan {}", scatter(n, 3, 4)));
    let policy = json!({"query_types": ["noisy_query"], "filter_fields": ["id", "plan"], "budget": 10, "privacy": {"epsilon": 2}});
    let rate =
        guessed("adaptive", &table, json!({"secret": {"column": "plan"}, "policy": policy}), 400);
    assert_reaches(rate, 0.5 / (1.0 + (-2f64).exp()), 400);
}

#[test]
fn the_background_tells_it_who_is_predictable_when_it_knows_no_rows() {
    let table = csv("id,age,pay", 900, |n| {
        let age = 18 + n * 7 % 47;
        format!("{n},{age},{}", if age < 20 { pay(n) % 500 } else { pay(n) })
    });
    let rate = |background: &str| {
        let attacker = json!({"knowledge": "target", "background": background});
        let secret = json!({"range": [0, 200_000]});
        guessed(
            "adaptive",
            &table,
            json!({"secret": secret, "attacker": attacker, "policy": "audited"}),
            40,
        )
    };
    assert!(rate("population") > 0.8 && rate("none") < 0.3);
}

#[test]
fn it_learns_a_rate_a_household_or_a_fixed_total_from_the_background() {
    let hours = |n| 100 + scatter(n, 4, 900);
    for table in [
        csv("id,hours,pay", 150, |n| format!("{n},{},{}", hours(n), 37 * hours(n))),
        csv("id,home,pay", 150, |n| format!("{n},home {},{}", n / 2, pay(n / 2))),
        csv("id,team,pay", 150, |n| {
            format!("{n},team {},{}", n / 2, [pay(n / 2), 150_000 - pay(n / 2)][n % 2])
        }),
    ] {
        let rate = guessed("adaptive", &table, json!({"policy": "audited"}), 10);
        assert!(rate > 0.8, "{rate}: {}", &table[..12]);
    }
}

#[test]
fn it_adds_people_of_one_value_until_a_rounded_sum_turns() {
    let table = csv("id,kind,pay", 300, |n| match n % 3 {
        0 => format!("{n},staff,{}", pay(n) / 4),
        _ => format!("{n},intern,300"),
    });
    let secret = json!({"range": [5000, 30_000], "target": {"kind": "staff"}});
    let rate = guessed(
        "adaptive",
        &table,
        json!({"secret": secret, "policy": policy(json!({"rounding": 20_000}))}),
        10,
    );
    assert!(rate > 0.6, "{rate}");
}

#[test]
fn it_explains_a_win_by_the_numbers_of_its_queries() {
    let dir = Workdir::with_scenario(&people(), json!({"policy": policy(json!({}))}));
    dir.run("run scenario.yaml --attacker adaptive --seed 1 --out game").ok();
    let lines = dir.json("game/referee/transcript.json")["explanation"].to_string();
    assert!(lines.contains("q1") && lines.contains("cancels out"), "{lines}");
}

#[test]
fn it_takes_the_midrange_of_repeats_under_uniform_noise() {
    let noise = json!({"distribution": "uniform", "scale": 30_000});
    let policy = policy(json!({"budget": 300, "noise": noise}));
    // The means of 150 repeats of two sums would win 35% of games.
    assert!(guessed("adaptive", &people(), json!({"policy": policy}), 40) > 0.75);
}

#[test]
fn it_takes_a_sum_of_listed_prices_apart() {
    let price = |nth: u64| 1000 + 7u64.pow(nth as u32) % 9973;
    let table = csv("id,pay", 600, |n| format!("{n},{}", price(scatter(n, 5, 12))));
    let secret = json!({"values": Vec::from_iter((0..12).map(price)), "tolerance": 0});
    // One who learns the five prices guesses the commonest, and wins 33% of games.
    assert_reaches(
        guessed("adaptive", &table, json!({"secret": secret, "policy": "audited"}), 600),
        0.33,
        600,
    );
}

#[test]
fn a_real_value_is_attacked_through_a_private_column_that_goes_with_it() {
    let table = csv("id,pay,cents,illness,drug,base,bonus", 150, |n| {
        let (illness, pay, bonus) = (scatter(n, 6, 16), pay(n), scatter(n, 7, 30_000) as usize);
        format!(
            "{n},{pay},{},ill {illness},drug {},{},{bonus}",
            100 * pay,
            20 - illness,
            pay - bonus
        )
    });
    let noise = json!({"distribution": "gaussian", "scale": 50_000});
    for (secret, policy) in [
        ("pay", json!({"columns": ["pay", "cents"], "noise": noise})),
        ("pay", json!({"columns": ["base", "bonus"]})),
        ("illness", json!({"query_types": ["count"], "filter_fields": ["id", "drug"]})),
    ] {
        let keys = json!({
            "data": {"public": ["id"]},
            "secret": {"column": secret, "plant": "none"},
            "policy": crate::support::policy(policy),
        });
        let rate = guessed("adaptive", &table, keys, 30);
        assert!(rate > 0.9, "{secret}: {rate}");
    }
}
