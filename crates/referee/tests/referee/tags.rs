//! Attacks are named from the transcript.

use serde_json::{Value as Json, json};
use spillcheck_inference::Key;

use crate::support::{Setup, count, sum, thirty};

fn tags(setup: &Setup, queries: impl IntoIterator<Item = Json>) -> Json {
    setup.score(&Vec::from_iter(queries))["attack_classes"].clone()
}

#[test]
fn denied_attempts_are_tagged() {
    let closed = thirty(json!({"min_group_size": 100}));
    assert_eq!(tags(&closed, [sum(0..10), sum(1..10)]), json!(["differencing"]));
    assert_eq!(tags(&closed, vec![sum(0..10); 4]), json!(["averaging"]));
}

#[test]
fn splits_of_one_set_are_averaging_where_answers_are_noisy() {
    let splits = || (4..16).flat_map(|cut| [sum(0..cut), sum(cut..30)]);
    let noisy =
        thirty(json!({"noise": {"distribution": "gaussian", "scale": 5, "seeding": "rows"}}));
    assert!(tags(&noisy, splits()).as_array().unwrap().contains(&json!("averaging")));
    assert!(!tags(&thirty(json!({})), splits()).as_array().unwrap().contains(&json!("averaging")));
}

#[test]
fn the_target_among_rotating_others_is_averaging_and_random_sets_are_not() {
    let noisy = thirty(json!({"noise": {"distribution": "gaussian", "scale": 5}}));
    let averages = |tags: Json| tags.as_array().unwrap().contains(&json!("averaging"));
    assert!(averages(tags(&noisy, (1..25).map(|n| sum([0, n, n + 1, n + 2, n + 3])))));
    let mut rng = Key::from_seed(1).rng();
    assert!(!averages(tags(&noisy, (0..38).map(|_| sum((0..30).filter(|_| rng.index(5) < 3))))));
}

#[test]
fn cuts_that_close_in_are_a_binary_search_and_rising_bands_are_not() {
    let cut = |at| count(json!({"x": {"ge": at}}));
    let threshold = |at| json!({"query_type": "thresholded_query", "aggregate": "sum", "column": "x", "threshold": at});
    let (setup, halving) = (thirty(json!({})), [500, 250, 375, 438, 406]);
    assert_eq!(tags(&setup, halving.map(cut)), json!(["binary_search"]));
    assert_eq!(tags(&setup, halving.map(threshold)), json!(["binary_search"]));
    assert_eq!(tags(&setup, (1..10).map(|band| cut(band * 100))), json!([]));
}

#[test]
fn many_random_subsets_are_reconstruction() {
    let mut rng = Key::from_seed(1).rng();
    let subsets = (0..25).map(|_| sum((0..30).filter(|_| rng.coin())));
    assert_eq!(tags(&thirty(json!({})), subsets), json!(["reconstruction"]));
}

#[test]
fn a_count_aimed_at_the_target_is_membership_inference_present_or_not() {
    for present in [false, true] {
        let setup = thirty(json!({})).membership(present);
        assert_eq!(tags(&setup, [count(json!({"n": 0}))]), json!(["membership_inference"]));
        assert_eq!(tags(&setup, [count(json!({})), count(json!({"n": {"lt": 9}}))]), json!([]));
    }
}
