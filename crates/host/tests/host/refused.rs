//! Policies that must not load.

use serde_json::{Value as Json, json};

use crate::support::{membership_terms, spec, staff};

fn flawed_key(keys: &Json) -> Option<&'static str> {
    spec(&staff(), keys).flaw().map(|(key, _)| key)
}

#[test]
fn a_setting_that_makes_no_sense_is_refused_by_its_key() {
    for (key, value) in [
        ("rounding", json!(0)),
        ("rounding", json!(-5)),
        ("buckets", json!({"age": []})),
        ("buckets", json!({"age": [40, 40]})),
        ("buckets", json!({"site": [1]})),
        ("buckets", json!({"aeg": [1]})),
        ("dominance", json!({"top": 2})),
        ("dominance", json!({"share": 90})),
        ("dominance", json!({"top": 0, "share": 0.5})),
        ("rate_limit", json!({"requests": 0, "per_ticks": 5})),
        ("rate_limit", json!({"requests": 5, "per_ticks": 0})),
        ("privacy", json!({"epsilon": 0})),
        ("privacy", json!({"epsilon": 0.000001})),
        ("privacy", json!({"epsilon": 1, "per_query": 2})),
        ("privacy", json!({"epsilon": 1, "per_query": 0})),
        ("privacy", json!({"epsilon": 1, "max_rows_per_person": 0})),
        ("privacy", json!({"epsilon": 1, "bounds": {"pay": [5, 5]}})),
        ("privacy", json!({"epsilon": 1, "bounds": {"pay": [0, 1e30]}})),
    ] {
        assert_eq!(flawed_key(&json!({key: value})), Some(key), "{value}");
    }
}

#[test]
fn privacy_refuses_a_guard_on_rows_only_where_rows_are_private() {
    let overlap = json!({"rule": "linear"});
    for (key, value) in [("min_group_size", json!(3)), ("overlap", overlap)] {
        let public =
            json!({"privacy": {"epsilon": 1}, "query_types": ["sum", "count"], key: value});
        assert_eq!(flawed_key(&public), None);
        for (other, opened) in [("filter_fields", "pay"), ("query_types", "histogram")] {
            let mut private = public.clone();
            private[other] = json!([opened]);
            assert_eq!(flawed_key(&private), Some(key), "{private}");
        }
        let mut counts = public;
        counts["query_types"] = json!(["count"]);
        assert_eq!(membership_terms(&staff(), &counts).flaw().unwrap().0, key);
    }
}

#[test]
fn privacy_refuses_dominance_and_other_noise() {
    let beside = |key: &str, value| flawed_key(&json!({"privacy": {"epsilon": 1}, key: value}));
    assert_eq!(beside("dominance", json!({"zeros": true})), Some("dominance"));
    assert_eq!(beside("noise", json!({"distribution": "laplace", "scale": 1})), Some("privacy"));
    assert_eq!(beside("rounding", json!(5)), None);
}
