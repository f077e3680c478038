//! Repeats, rounding, buckets, dominance, the rate limit and empty groups.

use serde_json::{Value as Json, json};

use crate::support::{
    answered, ask, count, denied, first, histogram, host, paid, staff, sum, with_ids,
};

fn oslo() -> Json {
    json!({"site": "Oslo"})
}

#[test]
fn a_repeat_is_denied_however_it_is_worded_or_typed() {
    let mut host = host(staff(), json!({"repeat": "deny"}));
    assert_eq!(ask(&mut host, sum(first(6))), answered(2100));
    let noisy =
        json!({"query_type": "noisy_query", "aggregate": "sum", "column": "pay", "filter": oslo()});
    for again in [sum(first(6)), sum(oslo()), noisy] {
        assert_eq!(ask(&mut host, again), denied("repeat"));
    }
    assert_eq!(ask(&mut host, sum(first(5))), answered(1500));
    assert_eq!(ask(&mut host, count(oslo())), answered(6));
    assert_eq!(ask(&mut host, histogram("site")), denied("repeat"));
}

#[test]
fn same_answer_makes_fresh_noise_stick_to_its_rows() {
    let noise = json!({"distribution": "gaussian", "scale": 1e9, "seeding": "fresh"});
    let mut host = host(staff(), json!({"repeat": "same_answer", "noise": noise}));
    let answer = ask(&mut host, sum(first(6)));
    assert!(answer.is_ok() && answer != answered(2100));
    assert_eq!(ask(&mut host, sum(oslo())), answer);
    assert_ne!(ask(&mut host, sum(first(5))), answer);
}

#[test]
fn a_lockout_follows_the_allowed_repeats_and_then_tells_nothing() {
    let mut host = host(staff(), json!({"repeat_lockout": 2, "min_group_size": 3}));
    for filter in [first(6), oslo(), first(6)] {
        assert_eq!(ask(&mut host, count(filter)), answered(6));
    }
    assert_eq!(ask(&mut host, count(first(7))), answered(7));
    for filter in [oslo(), first(8), first(1)] {
        assert_eq!(ask(&mut host, count(filter)), denied("repeat_lockout"));
    }
}

#[test]
fn rounding_goes_to_the_nearest_multiple_with_halves_up() {
    for (step, pay, rounded) in
        [(5, 7, 5), (5, 8, 10), (5, -7, -5), (5, -8, -10), (10, 15, 20), (10, -15, -10)]
    {
        let mut host = host(paid(&[pay]), json!({"rounding": step}));
        assert_eq!(ask(&mut host, sum(first(1))), answered(rounded), "{pay} to {step}");
    }
    let mean = json!({"query_type": "mean", "column": "pay", "filter": first(3)});
    assert_eq!(ask(&mut host(paid(&[1, 1, 2]), json!({"rounding": 0.5})), mean), Ok(json!(1.5)));
}

#[test]
fn no_query_type_sees_past_rounding() {
    let mut host = host(staff(), json!({"rounding": 5}));
    assert_eq!(ask(&mut host, histogram("site")), Ok(json!({"Bergen": 5, "Oslo": 5, "Tromso": 0})));
    let top = json!({"query_type": "top_k", "column": "site", "k": 1});
    assert_eq!(ask(&mut host, top), Ok(json!([{"key": "Bergen", "count": 5}])));
    let six = json!({
        "query_type": "thresholded_query", "aggregate": "count", "threshold": 6, "filter": oslo(),
    });
    assert_eq!(ask(&mut host, six), Ok(json!(false)));
}

#[test]
fn a_bucketed_column_is_cut_only_at_its_edges() {
    let mut host = host(staff(), json!({"buckets": {"age": [33, 40], "pay": [450]}}));
    let ages = json!({"(-inf, 33)": 3, "[33, 40)": 7, "[40, inf)": 2});
    assert_eq!(ask(&mut host, histogram("age")), Ok(ages));
    assert_eq!(ask(&mut host, histogram("pay")), Ok(json!({"(-inf, 450)": 4, "[450, inf)": 8})));
    for test in [json!({"ge": 33, "lt": 40}), json!({"gt": 32, "le": 39.5})] {
        assert_eq!(ask(&mut host, count(json!({"age": test}))), answered(7));
    }
    for test in [json!(33), json!({"gt": 33}), json!({"le": 40}), json!({"not_in": [33]})] {
        let age = json!({"age": test});
        for filter in [age.clone(), json!({"not": age}), json!({"any": [oslo(), age]})] {
            assert_eq!(ask(&mut host, count(filter)), denied("buckets"), "{test}");
        }
    }
}

#[test]
fn each_dominance_rule_refuses_just_past_its_line() {
    for (rule, passes, fails) in [
        // In floating point, 0.57 of 100 is less than 57.
        (json!({"share": 0.57}), [57, 23, 20], [58, 22, 20]),
        (json!({"top": 2, "share": 0.9}), [50, 40, 10], [50, -41, 9]),
        (json!({"p_percent": 10}), [100, 50, 10], [100, 50, 9]),
        (json!({"zeros": true}), [0, 0, 1], [0, 0, 0]),
    ] {
        let reply =
            |pay: &[i128]| ask(&mut host(paid(pay), json!({"dominance": rule})), sum(first(3)));
        assert!(reply(&passes).is_ok(), "{rule}");
        assert_eq!(reply(&fails), denied("dominance"), "{rule}");
    }
}

#[test]
fn dominance_adds_up_each_persons_rows() {
    let (table, policy) = (paid(&[10; 4]), json!({"dominance": {"share": 0.5}}));
    assert_eq!(ask(&mut host(table.clone(), policy.clone()), sum(first(4))), answered(40));
    let table = with_ids(table, json!([1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]));
    assert_eq!(ask(&mut host(table, policy), sum(first(4))), denied("dominance"));
}

#[test]
fn a_rate_limit_lifts_after_a_wait_and_its_denials_spend_budget() {
    let policy = json!({"budget": 6, "rate_limit": {"requests": 2, "per_ticks": 10}});
    let (mut host, query) = (host(staff(), policy), count(oslo()));
    assert_eq!(ask(&mut host, &query), answered(6));
    assert_eq!(ask(&mut host, json!({"wait": 4})), answered(4));
    assert_eq!(ask(&mut host, &query), answered(6));
    assert_eq!(ask(&mut host, json!({"wait": 5})), answered(9));
    assert_eq!(ask(&mut host, &query), denied("rate_limit"));
    assert_eq!(ask(&mut host, json!({"wait": 1})), answered(10));
    assert_eq!(ask(&mut host, &query), answered(6));
    assert_eq!(ask(&mut host, &query), denied("rate_limit"));
    assert_eq!(ask(&mut host, json!({"wait": 100})), answered(110));
    assert_eq!(ask(&mut host, &query), answered(6));
    assert_eq!(ask(&mut host, &query), denied("budget"));
}

#[test]
fn waiting_cannot_go_backwards_or_on_for_ever() {
    let mut host = host(staff(), json!({}));
    for (line, cause) in [
        (json!({"wait": -1}), "number of ticks"),
        (json!({"wait": 0.5}), "number of ticks"),
        (json!({"wait": 1, "guess": 1}), "stands alone"),
    ] {
        assert!(ask(&mut host, line).unwrap_err().contains(cause));
    }
    for _ in 0..=1000 {
        ask(&mut host, json!({"wait": u32::MAX})).unwrap();
    }
    assert!(!host.is_open());
}

#[test]
fn allow_empty_answers_for_nobody_but_not_for_a_few() {
    for (allow_empty, nobody) in [(true, answered(0)), (false, denied("min_group_size"))] {
        let mut host = host(staff(), json!({"min_group_size": 3, "allow_empty": allow_empty}));
        assert_eq!(ask(&mut host, count(first(0))), nobody);
        assert_eq!(ask(&mut host, count(first(1))), denied("min_group_size"));
    }
}
