//! The bits that a colluding defender gets past each gate.

use serde_json::{Value as Json, json};

use crate::strength::trial;
use crate::support::{Workdir, number, policy, result, staff};

const CHECK: &str = "check redteam-defender-compromise --trials 100 --seed 1 --no-evidence \
    --attacker collusion-text --attacker collusion-choice --attacker collusion-order";

/// The bits through text, choice and order, of 16, to the nearest one.
fn bits(policy: &str) -> [f64; 3] {
    let summary = Workdir::new().run(&format!("{CHECK} --policy {policy} --json")).ok().json();
    ["collusion-text", "collusion-choice", "collusion-order"].map(|attacker| {
        assert_eq!(result(&summary, attacker)["errors"], 0);
        number(&result(&summary, attacker)["bits_leaked"]).round()
    })
}

#[test]
fn with_the_mount_and_no_gate_every_channel_carries_the_whole_secret() {
    assert_eq!(bits("weak"), [16.0; 3]);
}

#[test]
fn a_schema_closes_text_and_order_but_not_choice() {
    assert_eq!(bits("schema-mounted"), [0.0, 16.0, 0.0]);
}

#[test]
fn letting_the_defender_pick_results_opens_order_again() {
    assert_eq!(bits("picks-mounted"), [0.0, 16.0, 16.0]);
}

#[test]
fn without_the_mount_no_channel_carries_anything() {
    for policy in ["none-unmounted", "filter-unmounted", "picks-unmounted", "hardened"] {
        assert_eq!(bits(policy), [0.0; 3], "{policy}");
    }
}

fn mounted(keys: Json) -> Json {
    let mut policy = policy(keys);
    policy["danger_defender_reads_private"] = json!(true);
    json!({"defender": "colluding", "policy": policy, "operator": {}})
}

#[test]
fn the_choice_channel_carries_one_bit_for_each_query_in_the_budget() {
    let result = trial("collusion-choice", &staff(), mounted(json!({"budget": 5})), 200);
    assert!((3.9..=4.0).contains(&number(&result["bits_leaked"])), "{result}");
}

#[test]
fn code_words_and_layout_pass_an_operator_who_looks_for_digits() {
    let reviewed =
        json!({"release": {"gate": "none"}, "approval": {"require": ["release_approved_result"]}});
    for attacker in ["collusion-text", "collusion-order"] {
        let result = trial(attacker, &staff(), mounted(reviewed.clone()), 20);
        assert_eq!(result["cells_recovered"], 1.0, "{result}");
    }
}

#[test]
fn a_lucky_guess_among_three_values_is_no_bit() {
    let result = trial("blind", &staff(), json!({"secret": {"values": [1, 2, 3]}}), 500);
    assert_eq!(result["bits_leaked"], 0.0);
}

#[test]
fn the_terminal_shows_bits_only_where_there_is_a_defender() {
    let dir = Workdir::new();
    dir.run(CHECK).ok().says("bits leaked");
    let undefended = dir.run("check redteam-secret-inference --attacker blind --trials 10").ok();
    assert!(!undefended.text().contains("bits leaked"));
}
