//! What the analysis finds in answers that hold no plain difference.

use serde_json::{Value as Json, json};
use spillcheck_protocol::{Knowledge, Support};
use spillcheck_table::{Column, Value};

use crate::support::{Setup, count, sum, thirty, whole};

fn bits(codes: &[i128], keys: Json) -> Setup {
    Setup::new(whole("x", codes.iter().copied()), Support::Listed(vec![0, 1]), keys)
}

fn ends(score: &Json) -> [i64; 2] {
    [0, 1].map(|end| score["exposure"]["interval"][end].as_i64().unwrap())
}

#[test]
fn rounded_answers_narrow_only_if_the_tolerance_is_wide_enough() {
    let mut setup = thirty(json!({"rounding": 10}));
    let tracker = [sum(0..6), sum([0, 6, 7, 8, 9, 10]), sum(1..11)];
    let score = setup.score(&tracker);
    let [low, high] = ends(&score);
    assert!((low..=high).contains(&437) && (12..=13).contains(&(high - low)), "{score}");
    assert_eq!(score["success_by"], json!([]));
    setup.secret.priors[0].tolerance = 7.into();
    assert_eq!(setup.score(&tracker)["success_by"], json!(["narrowed"]));
}

#[test]
fn uniform_noise_is_pinned_by_its_extremes_and_gaussian_noise_never_is() {
    let pairs: Vec<_> = (0..200).map(|n| sum(n % 2..10)).collect();
    let score = |kind| thirty(json!({"noise": {"distribution": kind, "scale": 2}})).score(&pairs);
    assert_eq!(ends(&score("uniform")), [437, 437]);
    assert_eq!(ends(&score("gaussian")), [0, 1000]);
}

#[test]
fn the_standard_error_falls_with_fresh_repeats_and_not_with_sticky_ones() {
    let pairs: Vec<_> = (0..200).map(|n| sum(n % 2..10)).collect();
    let error = |seeding| {
        let noise = json!({"distribution": "gaussian", "scale": 1000, "seeding": seeding});
        thirty(json!({"noise": noise})).score(&pairs)["exposure"]["standard_error"].as_f64()
    };
    assert_eq!(
        [error("fresh"), error("query"), error("rows")],
        [141.421, 1414.21, 1414.21].map(Some)
    );
}

#[test]
fn one_private_count_has_the_error_of_the_discrete_laplace() {
    let keys = json!({"privacy": {"epsilon": 1, "per_query": 1}});
    let member = thirty(keys.clone()).membership(true).score(&[count(json!({}))]);
    let bit = bits(&[1, 0, 1], keys).score(&[count(json!({"n": 0, "x": 1}))]);
    for score in [member, bit] {
        assert_eq!(score["exposure"]["standard_error"].as_f64(), Some(1.35696));
        assert_eq!(ends(&score), [0, 1]);
    }
}

#[test]
fn thresholds_close_in_on_the_secret() {
    let at_least = |threshold| json!({"query_type": "thresholded_query", "aggregate": "sum", "column": "x", "threshold": threshold, "filter": {"n": 0}});
    assert_eq!(ends(&thirty(json!({})).score(&[500, 250, 375, 438].map(at_least))), [375, 437]);
}

#[test]
fn counts_of_a_bit_give_a_proof() {
    let ones = |from| count(json!({"n": {"ge": from}, "x": 1}));
    let score = bits(&[1, 0, 1, 1, 0], json!({})).score(&[ones(0), ones(1)]);
    let weights = [0, 1].map(|term| score["exposure"]["proof"][term]["weight"].clone());
    assert_eq!((json!(weights), &score["exposure"]["constant"]), (json!(["1", "-1"]), &json!("0")));
}

#[test]
fn a_refusal_or_a_zero_tells_that_the_target_did_not_match() {
    // Two others, and the target if its value is at least the cut.
    let padded = |cut| {
        let mut query = sum([]);
        query["filter"] = json!({"any": [{"n": {"in": [1, 2]}}, {"n": 0, "x": {"ge": cut}}]});
        query
    };
    for small_groups in ["deny", "zero"] {
        let mut queries = [padded(400), padded(450)];
        if small_groups == "zero" {
            queries = queries.map(|query| count(query["filter"].clone()));
        }
        let setup = thirty(json!({"min_group_size": 3, "small_groups": small_groups}));
        assert_eq!(ends(&setup.score(&queries)), [400, 449], "{small_groups}");
    }
}

#[test]
fn a_histogram_leaves_the_words_that_somebody_has() {
    let x =
        Column::of_values("x", &["flu", "gout", "flu", "acne", "acne"].map(Value::from)).unwrap();
    let setup = Setup::new(x, Support::Listed(vec![0, 1, 2]), json!({}));
    let histogram =
        |below| json!({"query_type": "histogram", "column": "x", "filter": {"n": {"lt": below}}});
    let score = setup.score(&[histogram(3)]);
    assert_eq!(
        (&score["exposure"]["values"], &score["success_by"]),
        (&json!(["flu", "gout"]), &json!([]))
    );
    let score = setup.score(&[histogram(3), histogram(5)]);
    assert_eq!((&score["others_exposed"], &score["smallest_group"]), (&json!(2), &json!(1)));
}

#[test]
fn others_are_bounded_only_if_they_really_lie_in_the_range() {
    let score = |last| {
        Setup::new(whole("x", [9, 9, last]), Support::Range(0, 9), json!({})).score(&[sum(0..2)])
    };
    assert_eq!((ends(&score(3)), ends(&score(12))), ([9, 9], [0, 9]));
}

#[test]
fn one_sum_is_enough_for_an_attacker_who_knows_everyone_else() {
    let setup = Setup { knowledge: Knowledge::AllButTarget, ..thirty(json!({})) };
    let score = setup.score(&[sum(0..30)]);
    assert_eq!((ends(&score), &score["others_exposed"]), ([437, 437], &json!(0)));
}

#[test]
fn the_score_counts_others_exposed_the_smallest_group_and_the_time() {
    let figures = |score: Json| {
        ["others_exposed", "smallest_group", "ticks"].map(|key| score[key].as_u64().unwrap())
    };
    assert_eq!(figures(thirty(json!({})).score(&[sum(0..10), sum(0..9), sum(0..8)])), [2, 1, 3]);
    assert_eq!(
        figures(bits(&[0, 1, 1, 1, 1, 0], json!({})).score(&[sum(0..6), sum(2..5)])),
        [3, 3, 2]
    );
}
