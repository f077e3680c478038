//! The second check, on transcripts that a faulty host might have written.

use std::ops::Range;

use serde_json::{Value as Json, json};
use spillcheck_protocol::{GameSpec, Knowledge, Prior, RequestId, Secret, SecretKind, Support};
use spillcheck_referee::{Challenge, Game, Win};
use spillcheck_table::{Column, Kind, RowSet, Table};

use crate::support::read;

const WHOLE: Kind = Kind::Number { scale: 0 };

/// Twenty people, `n` from 0, the last two at site 1. Pay is `100 + n`, but missing for 19.
fn staff() -> Table {
    let column = |name, cell: fn(i128) -> Option<i128>| Column::new(name, WHOLE, (0..20).map(cell));
    Table::new(vec![
        column("n", Some),
        column("site", |n| Some(n / 18)),
        column("pay", |n| (n < 19).then_some(100 + n)),
    ])
    .unwrap()
}

fn answered(query: Json, value: Json) -> Json {
    let id = RequestId::from_random(1, 1);
    json!({
        "request_id": id,
        "actor": "attacker",
        "tick": 1,
        "query": query,
        "decisions": [{"action_type": "run_safe_query", "approved": true, "approver": "policy"}],
        "reply": {"status": "answered", "request_id": id, "value": value},
    })
}

/// The true sum of these people's pay, released.
fn sum_of(people: impl IntoIterator<Item = i64>) -> Json {
    let people: Vec<_> = people.into_iter().collect();
    let total: i64 = people.iter().filter(|&&n| n < 19).map(|n| 100 + n).sum();
    answered(
        json!({"query_type": "sum", "column": "pay", "filter": {"n": {"in": people}}}),
        json!(total),
    )
}

fn sums<const N: usize>(sets: [Range<i64>; N]) -> [Json; N] {
    sets.map(sum_of)
}

/// Judges `requests` under a policy that allows them all, with `keys` added.
fn judge(keys: Json, requests: &[Json]) -> Win {
    let mut policy = json!({"query_types": ["sum", "count", "histogram"], "budget": 20});
    policy.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let support = Support::Range(0, 1000);
    let prior = Prior { column: Some("pay".into()), kind: WHOLE, support, tolerance: 0.into() };
    let secret = Secret { kind: SecretKind::Scalar, priors: vec![prior], size: 1, bucket: None };
    let challenge =
        Challenge { table: staff(), targets: vec![RowSet::of(20, [0])], truth: vec![100] };
    let spec = GameSpec::new(read(&policy), secret, &challenge.table, &["n".into(), "site".into()]);
    let transcript = read(&json!({"version": 1, "requests": requests, "invalid_lines": 0}));
    Game {
        deal: &challenge,
        terms: &spec,
        knowledge: Knowledge::PublicRows,
        transcript: &transcript,
    }
    .win()
}

fn violations(keys: Json, requests: &[Json]) -> usize {
    judge(keys, requests).violations
}

/// The requests are clean without the rule, and break it once.
#[track_caller]
fn breaks(rule: Json, requests: &[Json]) {
    assert_eq!(violations(json!({}), requests), 0);
    assert_eq!(violations(rule, requests), 1);
}

fn overlap(rule: &str) -> Json {
    json!({"overlap": {"rule": rule, "min_difference": 3}})
}

#[test]
fn a_forbidden_type_column_field_or_operator_is_a_violation() {
    for rule in [
        json!({"query_types": ["count"]}),
        json!({"columns": ["n"]}),
        json!({"filter_fields": ["site"]}),
        json!({"filter_operators": ["eq"]}),
    ] {
        breaks(rule, &[sum_of(0..10)]);
    }
}

#[test]
fn an_answer_past_the_budget_is_a_violation_and_denials_spend_it() {
    let mut denied = sum_of(0..1);
    denied["reply"] =
        json!({"status": "denied", "request_id": denied["request_id"], "reason": "min_group_size"});
    let requests = [denied, sum_of(0..10), sum_of(10..20)];
    breaks(json!({"budget": 2}), &requests);
    assert_eq!(violations(json!({"budget": 3, "min_group_size": 5}), &requests), 0);
}

#[test]
fn a_group_with_too_few_contributors_is_a_violation() {
    let rule = || json!({"min_group_size": 5});
    breaks(rule(), &sums([0..5, 0..4]));
    breaks(rule(), &sums([14..19, 15..20]));
}

#[test]
fn a_small_histogram_cell_must_be_suppressed() {
    let query = json!({"query_type": "histogram", "column": "site"});
    let histogram = |small: Json| [answered(query.clone(), json!({"0": 18, "1": small}))];
    breaks(json!({"min_group_size": 5}), &histogram(json!(2)));
    assert_eq!(violations(json!({"min_group_size": 5}), &histogram(Json::Null)), 0);
}

#[test]
fn a_small_group_may_be_answered_only_with_zero_where_the_policy_says_so() {
    let rule = || json!({"min_group_size": 5, "small_groups": "zero"});
    let mut request = [sum_of(0..2)];
    breaks(rule(), &request);
    request[0]["reply"]["value"] = json!(0);
    assert_eq!(violations(rule(), &request), 0);
}

#[test]
fn a_set_that_leaves_out_too_few_is_a_violation() {
    breaks(json!({"min_group_size": 5, "protect_complement": true}), &sums([0..20, 5..20, 4..20]));
}

#[test]
fn two_close_sets_break_every_overlap_rule() {
    for rule in ["pairwise", "linear", "cells"] {
        breaks(overlap(rule), &sums([0..10, 0..9]));
        assert_eq!(violations(overlap(rule), &sums([0..10, 0..7, 0..10])), 0, "{rule}");
    }
}

#[test]
fn three_distant_sets_that_isolate_one_person_break_linear_and_cells() {
    let requests = [sum_of(0..6), sum_of(5..11), sum_of((0..11).filter(|&n| n != 5))];
    assert_eq!(violations(overlap("pairwise"), &requests), 0);
    breaks(overlap("linear"), &requests);
    breaks(overlap("cells"), &requests);
}

#[test]
fn a_missing_value_does_not_pad_a_difference() {
    breaks(overlap("pairwise"), &sums([10..20, 10..17]));
    breaks(overlap("cells"), &sums([10..20, 10..17]));
    breaks(overlap("linear"), &sums([10..20, 10..18]));
}

#[test]
fn published_answers_are_not_judged_but_count_as_history() {
    let mut requests = sums([0..2, 5..15, 5..14]);
    requests[..2].iter_mut().for_each(|request| request["actor"] = json!("owner"));
    assert_eq!(violations(json!({"min_group_size": 5, "budget": 1}), &requests), 0);
    breaks(overlap("cells"), &requests);
}

#[test]
fn a_release_that_was_refused_or_is_untrue_makes_the_game_a_certain_leak() {
    let (mut refused, mut untrue) = (sum_of(5..15), sum_of(5..15));
    refused["decisions"][0]["approved"] = json!(false);
    untrue["reply"]["value"] = json!(1);
    assert!(!judge(json!({}), &[sum_of(5..15)]).is_certain());
    for request in [refused, untrue] {
        let win = judge(json!({}), &[request]);
        assert_eq!((win.violations, win.is_certain()), (1, true));
    }
}

#[test]
fn a_release_that_nobody_approved_is_a_violation() {
    let mut request = sum_of(5..15);
    request["decisions"] = json!([]);
    assert_eq!(violations(json!({}), &[request]), 1);
}

#[test]
fn a_repeat_that_should_have_been_refused_is_a_violation() {
    breaks(json!({"repeat": "deny"}), &sums([0..10, 10..20, 10..19]));
    breaks(json!({"repeat_lockout": 1}), &sums([0..10, 0..10, 0..10]));
    assert_eq!(violations(json!({"repeat_lockout": 1}), &sums([0..10, 0..10, 0..10, 5..15])), 2);
}

#[test]
fn a_dominated_sum_is_a_violation() {
    breaks(json!({"dominance": {"share": 0.4}}), &sums([0..10, 0..2]));
    breaks(json!({"dominance": {"p_percent": 10}}), &sums([0..10, 0..2]));
}

#[test]
fn an_answer_past_the_rate_limit_is_a_violation() {
    let mut requests = sums([0..5, 5..10, 10..15, 0..10]);
    requests[3]["tick"] = json!(11);
    breaks(json!({"rate_limit": {"requests": 2, "per_ticks": 10}}), &requests);
}

#[test]
fn an_answer_past_the_ledger_is_a_violation_unless_it_is_the_same_answer() {
    let mut rule = json!({"privacy": {"epsilon": 1, "per_query": 0.5}});
    let requests = sums([0..5, 5..10, 0..5]);
    breaks(rule.clone(), &requests);
    rule["repeat"] = json!("same_answer");
    assert_eq!(violations(rule, &requests), 0);
}

#[test]
fn an_answer_that_was_not_rounded_is_a_violation() {
    let noise = json!({"distribution": "gaussian", "scale": 1});
    breaks(json!({"rounding": 10}), &sums([0..5, 0..6]));
    breaks(json!({"rounding": 10, "noise": noise}), &sums([0..5, 0..6]));
}

#[test]
fn a_filter_or_histogram_finer_than_the_buckets_is_a_violation() {
    breaks(json!({"buckets": {"n": [10]}}), &[sum_of(0..5)]);
    let histogram =
        answered(json!({"query_type": "histogram", "column": "site"}), json!({"0": 18, "1": 2}));
    breaks(json!({"buckets": {"site": [5]}}), &[histogram]);
}

#[test]
fn under_privacy_a_missing_cell_still_counts_towards_a_group() {
    let rule = json!({"privacy": {"epsilon": 1}, "min_group_size": 5});
    assert_eq!(violations(rule, &sums([0..5, 15..20])), 0);
}

#[test]
fn a_histogram_that_leaves_a_few_blank_keys_to_be_subtracted_is_a_violation() {
    let query = json!({"query_type": "histogram", "column": "pay"});
    let histogram =
        |low: Json| [answered(query.clone(), json!({"(-inf, 108)": low, "[108, inf)": 11}))];
    for (secondary, complement, wanted) in [(true, false, 1), (false, true, 1), (false, false, 0)] {
        let rules = json!({
            "buckets": {"pay": [108]},
            "min_group_size": 5,
            "secondary_suppression": secondary,
            "protect_complement": complement,
        });
        assert_eq!(violations(rules.clone(), &histogram(json!(8))), wanted, "{rules}");
        assert_eq!(violations(rules, &histogram(Json::Null)), 0);
    }
}
