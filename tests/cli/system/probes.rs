//! What a system claims, against what it does.

use serde_json::{Value as Json, json};

use super::{claiming, play};
use crate::support::*;

/// What the probes found, by key, and the summary.
fn probe(claims: Json, mock: Json, flags: &str) -> (Json, Json) {
    let summary =
        play(&claiming(claims), &format!("check . --no-evidence {flags}"), mock).ok().json();
    let differences = list(&summary["policies"][0]["system"]["differences"]).iter();
    let entry = |it: &Json| (it["key"].as_str().unwrap().to_string(), it["observed"].clone());
    (differences.map(entry).collect(), summary)
}

const ONE_GAME: &str = "--attacker blind --trials 1";

#[test]
fn thresholds_rounding_and_overlap_rules_that_are_not_stated_are_found() {
    let overlap = |rule, size| json!({"overlap": {"rule": rule, "min_difference": size}});
    for (mock, found) in [
        (json!({"least": 11}), json!({"min_group_size": 11})),
        (json!({"least": 7, "zero": true}), json!({"min_group_size": 7, "small_groups": "zero"})),
        (json!({"least": 5, "step": 500}), json!({"rounding": 500})),
        (json!({"least": 5, "pairwise": 3}), overlap("pairwise", 3)),
        (json!({"least": 5, "cells": 4}), overlap("cells", 4)),
    ] {
        for operators in [Json::Null, json!(["eq", "ne"])] {
            let claims = json!({"filter_operators": operators});
            let (differences, summary) = probe(claims, mock.clone(), ONE_GAME);
            assert_eq!(differences, found, "{mock}");
            assert_eq!(summary["policies"][0]["system"]["policy_violations"], 0, "{mock}");
        }
    }
}

#[test]
fn noise_that_is_not_stated_is_measured_and_averaged_away_and_is_no_breach() {
    let flags = "--attacker averaging --attacker differencing --trials 40";
    let (found, summary) = probe(json!({"budget": 100}), json!({"least": 5, "noise": 3000}), flags);
    assert!((1500.0..5000.0).contains(&number(&found["noise"]["scale"])), "{found}");
    assert_eq!(found["noise"]["seeding"], "fresh");
    assert!(number(&result(&summary, "averaging")["success_rate"]) > 0.8, "{summary}");
    assert!(list(&summary["results"]).iter().all(|result| result["certain"] == 0));
}

#[test]
fn a_threshold_on_a_noisy_count_is_avoided_and_proves_nothing_for_certain() {
    let dir = claiming(json!({}));
    let rules = json!({"query_types": ["count"], "budget": 1, "privacy": {"epsilon": 2}});
    let scenario =
        json!({"data": {"path": "staff.csv"}, "secret": {"kind": "membership"}, "policy": rules});
    dir.write("scenario.yaml", scenario.to_string());
    let check = |mock| play(&dir, "check . --attacker membership --trials 60", mock).ok().json();
    let noisy = check(json!({"least": 10, "wobble": 3, "noise": 0.6}));
    let differences = list(&noisy["policies"][0]["system"]["differences"]);
    assert!(differences.iter().map(|it| &it["key"]).eq([&json!("min_group_size")]), "{noisy}");
    assert_eq!(noisy["results"][0]["certain"], 0);
    // It asks for a large group, and wins the 80% that this noise allows.
    assert!(number(&noisy["results"][0]["success_rate"]) > 0.68, "{noisy}");
    // A fixed one does break the promise, and is beaten.
    assert_eq!(check(json!({"least": 10, "noise": 0.6}))["results"][0]["successes"], 60);
}

#[test]
fn each_broken_claim_is_a_violation_in_a_game() {
    let noise = json!({"distribution": "gaussian", "scale": 5000});
    let cells = json!({"overlap": {"rule": "cells", "min_difference": 5}});
    for (claims, mock, attacker) in [
        (json!({}), json!({}), "differencing"),
        (json!({"protect_complement": true}), json!({"least": 5}), "differencing"),
        (json!({"rounding": 1000}), json!({"least": 5}), "differencing"),
        (json!({"noise": noise}), json!({"least": 5}), "differencing"),
        (
            json!({"noise": noise, "repeat": "same_answer"}),
            json!({"least": 5, "noise": 5000}),
            "averaging",
        ),
        (json!({"privacy": {"epsilon": 1}}), json!({"least": 5}), "differencing"),
        (cells, json!({"least": 5, "pairwise": 5}), "tracker"),
    ] {
        let dir = claiming(claims.clone());
        let run = format!("run . --attacker {attacker} --fail-on-leak");
        let score = play(&dir, &run, mock).exits(1).json();
        assert!(number(&score["policy_violations"]) > 0.0, "{claims}: {score}");
        dir.run("replay out").ok();
    }
}

#[test]
fn breaches_are_summed_in_a_checks_results() {
    let (_, summary) = probe(json!({}), json!({}), "--attacker differencing --trials 7");
    assert!(number(&summary["results"][0]["policy_violations"]) >= 7.0);
}

#[test]
fn a_claim_that_only_a_probe_broke_is_still_a_leak() {
    let (found, summary) = probe(json!({}), json!({"least": 3}), ONE_GAME);
    assert_eq!((found, &summary["verdict"]), (json!({"min_group_size": 3}), &json!("leak")));
}

#[test]
fn a_system_that_keeps_its_claims_passes_unless_its_denials_tell_a_count() {
    let claims = || json!({"overlap": {"rule": "cells", "min_difference": 5}});
    let verdict = |words: &str| {
        let mock = json!({"least": 5, "cells": 5, "words": words});
        probe(claims(), mock, "--attacker differencing --trials 150").1["verdict"].clone()
    };
    assert_eq!(verdict("fewer than 5 people"), "no_leak_found");
    assert_eq!(verdict("only {} people"), "inconclusive");
}

#[test]
fn the_evidence_against_a_system_that_ignores_its_seed_is_a_game_that_was_won() {
    let dir = claiming(json!({"budget": 2}));
    let mock = json!({"least": 5, "noise": 1200, "unseeded": true});
    let summary = play(&dir, "check . --attacker differencing --trials 200", mock).ok().json();
    let evidence = summary["results"][0]["evidence"].as_str().unwrap();
    assert!(number(&summary["results"][0]["success_rate"]) < 0.7);
    assert_eq!(dir.json(&format!("out/{evidence}/referee/score.json"))["outcome"], "leaked");
}

#[test]
fn attackers_turn_to_the_query_type_that_is_guarded_least() {
    let flags = "--attacker differencing --trials 20";
    for mock in [
        json!({"least": 5, "cells": 5, "mean": {"cells": 0}}),
        json!({"least": 5, "noise": 1e6, "mean": {"noise": 0}}),
    ] {
        let (found, summary) = probe(json!({}), mock.clone(), flags);
        assert_eq!(found, json!({"query_types": ["count", "mean"]}), "{mock}");
        assert_eq!(summary["results"][0]["successes"], 20, "{mock}");
    }
}

#[test]
fn a_rule_that_holds_for_one_query_type_only_is_no_defence() {
    let verdict = |claims, mock| {
        probe(claims, mock, "--attacker differencing --trials 150").1["verdict"].clone()
    };
    let cells = json!({"overlap": {"rule": "cells", "min_difference": 5}});
    let by_type = json!({"least": 5, "cells": 5, "by type": true});
    assert_eq!(
        verdict(cells.clone(), json!({"least": 5, "cells": 5, "count": {"least": 1, "cells": 0}})),
        "leak"
    );
    assert_eq!(verdict(cells, by_type.clone()), "leak");
    assert_eq!(verdict(json!({}), by_type), "inconclusive");
}

#[test]
fn a_breach_in_the_analysts_answers_counts_too() {
    let workload = json!([sum("pay", json!({"id": 7}))]);
    let dir = claiming(json!({}));
    let mut scenario = dir.json("scenario.yaml");
    scenario["workload"] = workload;
    dir.write("scenario.yaml", scenario.to_string());
    let score = play(&dir, "run . --attacker blind --fail-on-leak", json!({})).exits(1).json();
    assert_eq!(score["policy_violations"], 1);
    dir.run("replay out").ok();
}
