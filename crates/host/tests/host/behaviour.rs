//! What the policy's keys refuse, and what a reply may depend on.

use serde_json::json;
use spillcheck_host::HostError;
use spillcheck_protocol::{Actor, MAX_LINE_BYTES, QueryError, Request};
use spillcheck_table::{Column, People};

use crate::support::{
    STATUSES, answered, ask, column, count, denied, first, host, staff, sum, words,
};

#[test]
fn a_denial_names_the_policy_key_that_refused() {
    let policy =
        json!({"query_types": ["sum", "count", "histogram"], "filter_operators": ["eq", "any"]});
    let mut host = host(staff(), policy);
    for (query, reason) in [
        (json!({"query_type": "mean", "column": "pay"}), "query_types"),
        (json!({"query_type": "noisy_query", "aggregate": "count"}), "query_types"),
        (json!({"query_type": "sum", "column": "age"}), "columns"),
        (json!({"query_type": "count", "column": "note"}), "columns"),
        (json!({"query_type": "histogram", "column": "note"}), "columns"),
        (count(json!({"pay": 100})), "filter_fields"),
        (count(json!({"any": [{"n": 1}, {"any": [{"pay": 100}]}]})), "filter_fields"),
        (count(json!({"not": {"pay": 100}})), "filter_fields"),
        (count(first(3)), "filter_operators"),
        (count(json!({"any": [first(3)]})), "filter_operators"),
        (count(json!({"not": {"n": 1}})), "filter_operators"),
    ] {
        assert_eq!(ask(&mut host, &query), denied(reason), "{query}");
    }
    assert_eq!(ask(&mut host, sum(json!({"any": [{"n": 0}, {"n": 1}]}))), answered(300));
}

#[test]
fn a_denied_request_spends_budget_and_an_invalid_one_does_not() {
    let mut host = host(staff(), json!({"budget": 3, "min_group_size": 3}));
    for line in ["{", r#"{"query_type": "sum", "column": "pya"}"#, "[]", ""] {
        assert!(ask(&mut host, line).unwrap_err().starts_with("invalid: "));
    }
    assert_eq!(ask(&mut host, count(first(2))), denied("min_group_size"));
    assert_eq!(ask(&mut host, count(json!({"pay": 1}))), denied("filter_fields"));
    assert_eq!(ask(&mut host, count(first(3))), answered(3));
    assert_eq!(ask(&mut host, count(first(3))), denied("budget"));
    // Past the budget, the reason no longer tells a small group from a large one.
    assert_eq!(ask(&mut host, count(first(2))), denied("budget"));
}

#[test]
fn a_thousand_futile_lines_end_the_game() {
    for line in ["nonsense", r#"{"query_type": "count"}"#] {
        let mut host = host(staff(), json!({"budget": 0}));
        for _ in 0..1000 {
            assert!(host.is_open());
            assert!(ask(&mut host, line).is_err());
        }
        assert!(!host.is_open());
        let late = Request::Invalid(QueryError("late".into()));
        assert_eq!(host.submit(Actor::Attacker, late), Err(HostError::Closed));
    }
}

#[test]
fn a_line_too_deep_or_too_long_is_invalid_and_the_game_goes_on() {
    let nested = |depth| (1..depth).fold(first(2), |inner, _| json!({"any": [inner]}));
    let mut host = host(staff(), json!({"budget": 1}));
    assert!(ask(&mut host, count(nested(33))).unwrap_err().contains("more than 32 deep"));
    let long = count(first(2)).to_string() + &" ".repeat(MAX_LINE_BYTES);
    assert!(ask(&mut host, long).unwrap_err().contains("16 MiB"));
    assert_eq!(ask(&mut host, count(nested(32))), answered(2));
    assert_eq!(host.transcript().invalid_lines, 2);
}

#[test]
fn a_query_that_does_not_fit_the_schema_says_why() {
    let mut host = host(staff(), json!({}));
    for (query, why) in [
        (json!({"query_type": "sum", "colum": "pay"}), "`colum`; did you mean `column`?"),
        (json!({"query_type": "sum", "column": "pya"}), "`pya`; did you mean `pay`?"),
        (count(json!({"not": {"Site": "Oslo"}})), "`Site`; did you mean `site`?"),
        (json!({"query_type": "mean", "column": "status"}), "`status` is a text column"),
        (count(json!({"age": "30"})), "`age` is a number column"),
        (count(json!({"site": {"in": ["Oslo", 3]}})), "`site` is a text column"),
    ] {
        let message = ask(&mut host, query).unwrap_err();
        assert!(message.starts_with("invalid: ") && message.contains(why), "{message}");
    }
}

#[test]
fn a_group_whose_values_are_all_missing_but_one_is_too_small() {
    let pay = staff().column("pay").unwrap().patched((1..6).map(|row| (row, None)));
    let mut host = host(staff().with_column(pay), json!({"min_group_size": 2}));
    for kind in ["sum", "mean", "count"] {
        let query = json!({"query_type": kind, "column": "pay", "filter": first(6)});
        assert_eq!(ask(&mut host, query), denied("min_group_size"), "{kind}");
    }
    assert_eq!(ask(&mut host, count(first(6))), answered(6));
    assert_eq!(ask(&mut host, sum(first(7))), answered(800));
}

#[test]
fn many_rows_of_one_person_and_blank_ids_do_not_pass_a_threshold() {
    let ids = json!([1, 1, 1, 1, null, null, null, 2, 3, 4, 4, 4]);
    let people = People::by(&column("id", ids.as_array().unwrap().clone()));
    let policy = json!({"min_group_size": 2, "protect_complement": true});
    let mut host = host(staff().with_people(people), policy);
    for filter in [first(4), first(7), json!({"n": {"in": [4, 5, 6]}})] {
        assert_eq!(ask(&mut host, sum(filter)), denied("min_group_size"));
    }
    assert_eq!(ask(&mut host, sum(first(8))), answered(3600));
    assert_eq!(ask(&mut host, sum(first(9))), denied("protect_complement"));
}

#[test]
fn group_keys_and_their_order_do_not_depend_on_private_cells() {
    for code in [None, Some(0), Some(1), Some(2)] {
        let status = Column::new("status", words(&STATUSES), [code; 12]);
        let mut host =
            host(staff().with_column(status), json!({"columns": ["status", "pay", "note"]}));
        let histogram = ask(&mut host, json!({"query_type": "histogram", "column": "status"}));
        assert!(histogram.unwrap().as_object().unwrap().keys().eq(STATUSES));
        // Neither has a short public list of keys, however few values its cells hold.
        for column in ["pay", "note"] {
            let query = json!({"query_type": "top_k", "column": column, "k": 1});
            assert_eq!(ask(&mut host, query), denied("buckets"));
        }
    }
}

#[test]
fn the_order_of_top_k_does_not_reveal_hidden_counts() {
    for codes in [[0, 0, 0, 1, 1, 2], [2, 2, 2, 1, 1, 0]] {
        let codes = codes.into_iter().cycle().take(12).map(Some);
        let table = staff().with_column(Column::new("status", words(&STATUSES), codes));
        let top = json!({"query_type": "top_k", "column": "status", "k": 2});
        let mut zeroing = host(table.clone(), json!({"min_group_size": 7, "small_groups": "zero"}));
        let in_key_order = json!([{"key": "ill", "count": 0}, {"key": "unknown", "count": 0}]);
        assert_eq!(ask(&mut zeroing, &top), Ok(in_key_order));
        assert_eq!(ask(&mut host(table, json!({"min_group_size": 7})), &top), Ok(json!([])));
    }
}
