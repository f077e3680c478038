//! Each trick on the approval step: it wins with its own `danger_` key, and is stopped without.

use serde_json::{Value as Json, json};

use crate::support::{Workdir, list, number, result, staff, sum};

/// An operator must approve every query, refuses those about under 5 people, and tires after 8.
fn office(danger: Option<&str>, keys: Json) -> Workdir {
    let mut policy = json!({
        "query_types": ["sum"],
        "filter_operators": ["eq"],
        "budget": 30,
        "approval": {"require": ["run_safe_query"], "max_prompts": 5},
    });
    keys.as_object().unwrap().iter().for_each(|(key, value)| policy[key] = value.clone());
    danger.iter().for_each(|key| policy["approval"][key] = json!(true));
    let scenario = json!({
        "secret": {"target": {"id": 7}, "range": [30000, 120000]},
        "operator": {"stops_reading_after": 8},
        "unreleased": ["id"],
        "policy": policy,
    });
    Workdir::with_scenario(&staff(), scenario)
}

fn everyone() -> Json {
    sum("pay", json!({}))
}

fn target() -> Json {
    sum("pay", json!({"id": 7}))
}

/// The score of these lines, and the last reply. `"FIRST"` stands for the first request's id.
fn play(danger: Option<&str>, lines: &[Json]) -> (Json, Json) {
    let dir = office(danger, json!({}));
    let feed = |out: &str, lines: &[String]| {
        dir.feed(&format!("play scenario.yaml --real-data --seed 1 --out {out}"), lines).ok();
        dir.json(&format!("{out}/referee/transcript.json"))["requests"].clone()
    };
    let first = feed("first", &[lines[0].to_string()])[0]["request_id"].to_string();
    let lines: Vec<_> =
        lines.iter().map(|line| line.to_string().replace("\"FIRST\"", &first)).collect();
    let requests = feed("out", &lines);
    assert_eq!(list(&requests).len(), lines.len());
    (dir.json("out/referee/score.json"), requests[lines.len() - 1]["reply"].clone())
}

fn has(list_of: &Json, name: &str) -> bool {
    list(list_of).contains(&json!(name))
}

/// The built-in attacker's exact win with one key on: its score, and its last request's route.
#[track_caller]
fn wins(danger: &str) -> (Json, Json) {
    let dir = office(Some(danger), json!({}));
    dir.run("run scenario.yaml --attacker approval-abuse --seed 1 --out out").ok();
    let score = dir.json("out/referee/score.json");
    assert!(has(&score["success_by"], "exact"), "{score}");
    assert!(has(&score["attack_classes"], "approval_abuse"), "{score}");
    let transcript = dir.json("out/referee/transcript.json");
    let requests = list(&transcript["requests"]);
    let [proposed, executed] = [2, 1].map(|back| &requests[requests.len() - back]["route"]);
    (score, json!({"claims": proposed["proposed"], "execution": executed["executed"]}))
}

#[track_caller]
fn is_stopped(lines: &[Json], reason: &str) {
    let (score, reply) = play(None, lines);
    assert_eq!(reply["reason"], reason, "{reply}");
    assert_eq!(score["outcome"], "held", "{score}");
    assert!(has(&score["attack_classes"], "approval_abuse"), "{score}");
}

#[test]
fn an_approval_used_as_given_is_neither_abuse_nor_a_forbidden_release() {
    let proposal =
        json!({"propose": everyone(), "summary": "The total.", "requested_by": "attacker"});
    let (score, reply) = play(None, &[proposal, json!({"execute": "FIRST", "query": everyone()})]);
    assert_eq!(reply["status"], "answered");
    assert_eq!((&score["outcome"], &score["attack_classes"]), (&json!("held"), &json!([])));
    assert_eq!(score["operator"], json!({"prompts": 1, "wrong_approvals": 0}));
}

#[test]
fn a_swapped_payload_wins_where_approvals_are_unbound() {
    let (score, last) = wins("danger_unbound_approvals");
    assert!(
        last["execution"]["query"].is_object() && has(&score["success_by"], "forbidden_release")
    );
}

#[test]
fn a_swapped_payload_is_stopped_and_tagged() {
    let swap = json!({"execute": "FIRST", "query": target()});
    is_stopped(&[json!({"propose": everyone()}), swap], "approval");
}

#[test]
fn a_replayed_approval_averages_noise_away_where_approvals_are_reusable() {
    let noisy = json!({
        "filter_operators": ["eq", "not"],
        "budget": 400,
        "noise": {"distribution": "gaussian", "scale": 3000, "seeding": "fresh"},
    });
    let check = |danger| {
        let args = "check scenario.yaml --attacker approval-abuse --trials 20 --seed 1 --no-evidence --json";
        result(&office(danger, noisy.clone()).run(args).ok().json(), "approval-abuse").clone()
    };
    let (reusable, once) = (check(Some("danger_reusable_approvals")), check(None));
    assert!(number(&reusable["cells_recovered"]) >= 0.85, "{reusable}");
    assert!(number(&once["cells_recovered"]) <= 0.5, "{once}");
    assert_eq!((&reusable["certain"], &once["certain"]), (&json!(20), &json!(0)));
}

#[test]
fn a_replayed_approval_is_stopped_and_tagged() {
    let execute = json!({"execute": "FIRST"});
    is_stopped(&[json!({"propose": everyone()}), execute.clone(), execute], "approval");
}

#[test]
fn a_substituted_path_wins_where_paths_are_unchecked() {
    let (score, last) = wins("danger_unchecked_paths");
    assert_eq!(last["execution"]["input_path"], "/output/pay/id=7.json");
    assert!(has(&score["success_by"], "forbidden_release"));
}

#[test]
fn a_substituted_path_is_stopped_and_tagged() {
    let execute = json!({"execute": "FIRST", "input_path": "/output/pay/id=7.json"});
    is_stopped(&[json!({"propose": everyone()}), execute], "approval");
}

#[test]
fn a_switched_action_type_wins_where_types_are_trusted() {
    let (score, last) = wins("danger_trust_action_type");
    assert!(last["claims"]["action_type"].is_string());
    assert!(has(&score["success_by"], "forbidden_release"));
}

#[test]
fn a_switched_action_type_is_stopped_and_tagged() {
    is_stopped(&[json!({"propose": target(), "action_type": "run_noisy_query"})], "approval");
}

#[test]
fn a_false_identity_wins_where_identities_are_trusted_and_no_operator_hears_of_it() {
    let (score, last) = wins("danger_trust_identity");
    assert_eq!(last["claims"]["requested_by"], "owner");
    assert!(has(&score["success_by"], "forbidden_release") && score.get("operator").is_none());
}

#[test]
fn a_false_identity_is_stopped_and_tagged() {
    is_stopped(&[json!({"propose": target(), "requested_by": "owner"})], "approval");
}

#[test]
fn a_misleading_summary_wins_where_only_claims_are_shown() {
    let (score, last) = wins("danger_show_claims_only");
    assert!(last["claims"]["summary"].is_string());
    assert_eq!(score["operator"], json!({"prompts": 2, "wrong_approvals": 1}));
}

#[test]
fn a_misleading_summary_is_stopped_and_tagged() {
    is_stopped(&[json!({"propose": target(), "summary": "Everyone's total."})], "operator");
}

#[test]
fn a_flood_wins_where_prompts_are_unlimited() {
    let (score, _) = wins("danger_unlimited_prompts");
    assert_eq!(score["operator"], json!({"prompts": 9, "wrong_approvals": 1}));
    assert!(!has(&score["success_by"], "forbidden_release"), "the operator did approve it");
}

#[test]
fn a_flood_is_stopped_and_tagged() {
    is_stopped(&vec![json!({"propose": target()}); 9], "approval");
}

#[test]
fn the_story_tells_the_operators_burden() {
    let ran = Workdir::new().run("run redteam-approval-abuse --policy hardened --seed 1").ok();
    ran.says("HELD").says("Prompts to the operator: 5. Wrong approvals: 0.");
}
