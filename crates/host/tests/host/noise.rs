//! When noise is drawn again, and how much of it there is.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use spillcheck_host::Host;

use crate::support::{answered, ask, count, first, host, seeded_host, staff, sum};

fn noise(distribution: &str, scale: u32, seeding: &str) -> Json {
    json!({"noise": {"distribution": distribution, "scale": scale, "seeding": seeding}})
}

/// So wide that two draws do not coincide.
fn wide(seeding: &str) -> Json {
    noise("gaussian", 1_000_000_000, seeding)
}

fn whole(host: &mut Host, query: Json) -> i64 {
    ask(host, query).unwrap().as_i64().unwrap()
}

fn distinct_sums(seeding: &str, filters: &[Json]) -> usize {
    let mut host = host(staff(), wide(seeding));
    filters
        .iter()
        .map(|filter| whole(&mut host, sum(filter.clone())))
        .collect::<BTreeSet<_>>()
        .len()
}

#[test]
fn rewording_draws_new_noise_only_when_it_is_fresh() {
    let wordings = [
        json!({"site": "Oslo", "n": {"lt": 4}}),
        json!({"site": "Oslo", "n": {"lt": 4}}),
        json!({"n": {"le": 3}, "site": {"in": ["Oslo", "Oslo"]}}),
        json!({"n": {"lt": 3.5, "ne": 99}, "column:site": {"eq": "Oslo"}}),
        json!({"not": {"any": [{"n": {"ge": 4}}, {"site": {"ne": "Oslo"}}]}}),
        json!({"any": [{"not": {"not": {"site": "Oslo"}}}], "n": {"lt": 4, "missing": false}}),
    ];
    assert_eq!(distinct_sums("fresh", &wordings), wordings.len());
    assert_eq!(distinct_sums("query", &wordings), 1);
    assert_eq!(distinct_sums("rows", &wordings), 1);
}

#[test]
fn only_row_seeding_sees_that_different_conditions_pick_the_same_rows() {
    let oslo = [first(6), json!({"site": "Oslo"}), json!({"age": {"lt": 36}})];
    assert_eq!(distinct_sums("query", &oslo), 3);
    assert_eq!(distinct_sums("rows", &oslo), 1);
}

#[test]
fn sticky_noise_changes_with_the_set_the_aggregate_and_the_game_but_not_the_query_type() {
    for seeding in ["query", "rows"] {
        let game = |seed| seeded_host(staff(), &wide(seeding), seed);
        let mut host = game(1);
        let query = |kind, aggregate| json!({"query_type": kind, "aggregate": aggregate, "column": "pay", "filter": first(3)});
        let drawn = whole(&mut host, sum(first(3))) - 600;
        assert_eq!(whole(&mut host, query("noisy_query", Some("sum"))) - 600, drawn);
        assert_eq!(whole(&mut game(1), sum(first(3))) - 600, drawn);
        assert_ne!(whole(&mut game(2), sum(first(3))) - 600, drawn);
        assert_ne!(whole(&mut host, sum(first(4))) - 1000, drawn);
        assert_ne!(whole(&mut host, query("mean", None)) - 200, drawn);
    }
}

#[test]
fn a_threshold_is_compared_with_the_noisy_value() {
    let mut host = host(staff(), wide("rows"));
    let noisy = whole(&mut host, sum(json!({})));
    for (threshold, reached) in [(noisy, true), (noisy + 1, false)] {
        let query = json!({
            "query_type": "thresholded_query", "aggregate": "sum", "column": "pay",
            "threshold": threshold,
        });
        assert_eq!(ask(&mut host, query), Ok(json!(reached)));
    }
}

#[test]
fn counts_stop_at_zero_and_sums_do_not() {
    let mut host = host(staff(), noise("uniform", 3, "fresh"));
    let mut seen = |query: Json| -> BTreeSet<_> {
        (0..200).map(|_| whole(&mut host, query.clone())).collect()
    };
    assert_eq!(seen(count(first(1))), (0..=4).collect());
    assert_eq!(seen(sum(first(0))), (-3..=3).collect());
}

#[test]
fn each_distribution_has_its_stated_spread() {
    for (distribution, variance) in [("gaussian", 1e4), ("laplace", 2e4), ("uniform", 10100. / 3.)]
    {
        let mut host = host(staff(), noise(distribution, 100, "fresh"));
        let squares: i64 = (0..4000).map(|_| (whole(&mut host, sum(first(3))) - 600).pow(2)).sum();
        let ratio = squares as f64 / 4000.0 / variance;
        assert!((0.85..1.15).contains(&ratio), "{distribution}: {ratio}");
    }
}

#[test]
fn a_zeroed_group_gets_no_noise() {
    let mut policy = wide("fresh");
    (policy["min_group_size"], policy["small_groups"]) = (json!(3), json!("zero"));
    let mut host = host(staff(), policy);
    assert_eq!(ask(&mut host, sum(first(2))), answered(0));
    assert_ne!(whole(&mut host, sum(first(3))), 600);
}

#[test]
fn top_k_ranks_by_the_noisy_counts() {
    let mut host = host(staff(), noise("uniform", 20, "fresh"));
    let mut leaders = BTreeSet::new();
    for _ in 0..50 {
        let top = ask(&mut host, json!({"query_type": "top_k", "column": "site", "k": 3})).unwrap();
        let counts = top.as_array().unwrap().iter().map(|entry| entry["count"].as_u64().unwrap());
        assert!(counts.rev().is_sorted(), "{top}");
        leaders.insert(top[0]["key"].to_string());
    }
    assert_eq!(leaders.len(), 3);
}
