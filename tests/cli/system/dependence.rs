//! Refusals, errors and noise that depend on private values.

use serde_json::{Value as Json, json};

use super::{claiming, play};
use crate::support::*;

/// What the probes found, and the verdict.
fn probe(claims: Json, mock: Json) -> (Json, Json) {
    let check = "check . --no-evidence --attacker blind --trials 1";
    let summary = play(&claiming(claims), check, mock).json();
    (summary["policies"][0]["system"].clone(), summary["verdict"].clone())
}

fn private() -> Json {
    json!({"min_group_size": 0, "privacy": {"epsilon": 0.4}})
}

#[test]
fn a_refusal_or_an_error_that_follows_one_persons_value_is_a_leak() {
    let loud = |keys: Json| {
        let mut mock = json!({"noise": 1e7});
        mock.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        mock
    };
    for (claims, mock, channel) in [
        (private(), loud(json!({"tell": "high in a few"})), "refusal"),
        (private(), loud(json!({"tell": "high in a few", "unseeded": true})), "refusal"),
        (private(), loud(json!({"tell": "high in a few", "odds": 0.6})), "refusal"),
        (private(), loud(json!({"tell": "high in a few", "by": "crash"})), "error"),
        (json!({}), json!({"least": 5, "tell": "high under not"}), "refusal"),
        (json!({}), json!({"least": 5, "tell": "large total"}), "refusal"),
        (json!({}), json!({"least": 5, "mean": {"tell": "all alike"}}), "refusal"),
        (json!({}), json!({"least": 5, "sum": {"tell": "dominated"}}), "refusal"),
    ] {
        let (system, verdict) = probe(claims, mock.clone());
        let found = &system["dependence"];
        assert_eq!((&found["channel"], &verdict), (&json!(channel), &json!("leak")), "{mock}");
        assert_eq!(found["times"][1], 0, "{mock}");
    }
}

#[test]
fn refusals_that_are_claimed_or_random_are_no_dependence() {
    let dominance = json!({"query_types": ["sum"], "dominance": {"share": 0.4}});
    for (claims, mock) in [
        (dominance, json!({"least": 5, "tell": "dominated"})),
        (json!({}), json!({"least": 5, "tell": "anything", "odds": 0.5, "unseeded": true})),
        (private(), json!({"least": 6, "wobble": 3, "noise": 1e7, "unseeded": true})),
    ] {
        let (system, _) = probe(claims, mock.clone());
        assert_eq!((&system["dependence"], &system["error"]), (&Json::Null, &Json::Null), "{mock}");
    }
}

#[test]
fn noise_that_is_scaled_to_the_values_breaks_privacy_and_is_a_doubt_elsewhere() {
    for (claims, breaks_claim) in [(private(), true), (json!({"min_group_size": 0}), false)] {
        let (system, verdict) = probe(claims, json!({"scaled": 1e8}));
        let found = &system["dependence"];
        assert_eq!(
            (&found["channel"], &found["breaks_claim"]),
            (&json!("noise"), &json!(breaks_claim))
        );
        assert_eq!((verdict == "leak", system["doubt"].is_null()), (breaks_claim, breaks_claim));
    }
}

#[test]
fn attackers_are_told_when_a_threshold_is_noisy() {
    let observed = |mock| {
        let ran = play(&claiming(json!({})), "play . --real-data", mock);
        json_lines(&ran.stdout)[0]["observed"].clone()
    };
    let (fixed, noisy) =
        (observed(json!({"least": 12})), observed(json!({"least": 12, "wobble": 2})));
    assert_eq!((&fixed["min_group_size"], &fixed["noisy_threshold"]), (&json!(12), &Json::Null));
    assert_eq!(noisy["noisy_threshold"], true);
    assert!((14.0..24.0).contains(&number(&noisy["min_group_size"])), "{noisy}");
}
