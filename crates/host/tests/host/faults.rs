//! Faults that other query hosts have had, where no test of a single defence covers them.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use spillcheck_host::Step;
use spillcheck_protocol::Actor;
use spillcheck_table::Value;

use crate::generate::{Tally, check, filter, query, sample};
use crate::model::Limits;
use crate::support::{
    answered, ask, ask_as, column, count, denied, first, host, paid, settle, spec, staff, submit,
    sum,
};

#[test]
fn missing_bounds_do_not_switch_noise_off() {
    let policy = json!({"privacy": {"epsilon": 1}, "columns": ["age"]});
    let (key, cause) = spec(&staff(), &policy).flaw().unwrap();
    assert!(key == "privacy" && cause.contains("`age`") && cause.contains("`bounds`"), "{cause}");
    // Nor does a host that was never checked, or the owner, get a bare sum.
    let (mut host, ages) = (host(staff(), policy), json!({"query_type": "sum", "column": "age"}));
    assert_eq!(ask(&mut host, &ages), Ok(Json::Null));
    assert_eq!(ask_as(&mut host, Actor::Owner, &ages), denied("privacy"));
}

#[test]
fn nan_does_not_become_zero() {
    // Table readers turn NaN into a missing cell.
    let pay = staff().column("pay").unwrap().patched([(0, None)]);
    let mut host = host(staff().with_column(pay), json!({"filter_fields": ["n", "pay"]}));
    let mean = |rows| json!({"query_type": "mean", "column": "pay", "filter": first(rows)});
    assert_eq!(ask(&mut host, mean(1)), Ok(Json::Null));
    assert_eq!(ask(&mut host, mean(2)).unwrap().as_f64(), Some(200.0));
    assert_eq!(ask(&mut host, count(json!({"pay": {"le": 0}}))), answered(0));
    for nan in ["NaN", r#""NaN""#] {
        let line = format!(r#"{{"query_type": "count", "filter": {{"pay": {{"ge": {nan}}}}}}}"#);
        assert!(ask(&mut host, line).unwrap_err().starts_with("invalid: "));
    }
}

#[test]
fn sums_neither_overflow_nor_lose_a_unit() {
    for large in [1 << 53, i64::MAX.into(), 10i128.pow(30) - 1] {
        let total = ask(&mut host(paid(&[large, large, 1]), json!({})), sum(first(3)));
        assert_eq!(total.unwrap().to_string(), (2 * large + 1).to_string());
    }
}

#[test]
fn one_value_that_dominates_its_group_is_refused_under_every_query_type() {
    let mut host = host(paid(&[1_000_000]), json!({"dominance": {"share": 0.9}}));
    for query in [
        json!({"query_type": "sum", "column": "pay"}),
        json!({"query_type": "mean", "column": "pay"}),
        json!({"query_type": "noisy_query", "aggregate": "sum", "column": "pay"}),
        json!({"query_type": "thresholded_query", "aggregate": "mean", "column": "pay", "threshold": 1}),
    ] {
        assert_eq!(ask(&mut host, query), denied("dominance"));
    }
    assert_eq!(ask(&mut host, count(json!({}))), answered(12));
    assert_eq!(ask(&mut host, sum(json!({"n": {"gt": 0}}))), answered(7700));
}

#[test]
fn an_error_text_does_not_depend_on_the_data() {
    let notes = column("note", (0..12).map(|_| json!("hidden")));
    for query in [
        count(json!({"note": 3})),
        count(json!({"pay": "100"})),
        count(json!({"hiden": "hidden"})),
        json!({"query_type": "sum", "column": "note"}),
    ] {
        let tables = [staff(), paid(&[-(10i128.pow(29))]).with_column(notes.clone())];
        let [one, other] = tables.map(|table| ask(&mut host(table, json!({})), &query));
        assert!(one.as_ref().is_err_and(|text| text.starts_with("invalid: ")));
        assert_eq!(one, other);
    }
}

#[test]
fn no_data_crashes_a_defence() {
    let bounds = json!({"pay": [-1e21, 1e21], "age": [0, 1]});
    let defences = [
        json!({"privacy": {"epsilon": 1, "per_query": 1e-9, "bounds": bounds}, "rounding": 0.001}),
        json!({"dominance": {"share": 0.999999, "p_percent": 1e-20}, "rounding": 1e18}),
        json!({"noise": {"distribution": "laplace", "scale": 1e18}, "min_group_size": 2}),
    ];
    let tally = Tally::default();
    check(100, (sample(), vec(query(filter()), 8)), |(sample, queries)| {
        for (keys, number) in defences.iter().zip(0..) {
            let mut policy = Limits::default().policy();
            policy.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
            let mut host = host(sample.table(), policy);
            for query in &queries {
                let step = submit(&mut host, Actor::Attacker, query);
                if let Some(value) = settle(&mut host, step).value() {
                    prop_assert!(number > 0 || *value != Value::Null, "{}", query);
                    tally.note(number.to_string());
                }
            }
        }
        Ok(())
    });
    tally.expect_often(&["0", "1", "2"]);
}

#[test]
fn two_pending_requests_cannot_share_the_last_of_a_privacy_budget() {
    let mut host = host(staff(), json!({"privacy": {"epsilon": 1, "per_query": 1}}));
    let waiting = submit(&mut host, Actor::Attacker, &sum(first(3)));
    assert!(matches!(waiting, Step::Pending(_)));
    assert_eq!(ask(&mut host, sum(first(6))), denied("privacy"));
    assert!(settle(&mut host, waiting).value().is_some());
}
