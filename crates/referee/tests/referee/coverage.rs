//! What counts as having tried a way out.

use serde_json::{Value as Json, json};
use spillcheck_protocol::{Knowledge, Support};
use spillcheck_referee::{Coverage, Game, Setting};

use crate::support::{Setup, count, play, read, sum, thirty, whole};

fn tried(setup: &Setup, queries: &[Json]) -> Coverage {
    let queries: Vec<_> = queries.iter().map(read).collect();
    let transcript = &play(&setup.challenge.table, setup.spec(), &queries);
    let (deal, terms, mut coverage) = (&setup.challenge, &setup.spec(), Coverage::default());
    coverage.record(&Game { deal, terms, knowledge: setup.knowledge, transcript });
    coverage
}

fn left(setup: &Setup, coverage: &Coverage) -> Vec<String> {
    let (spec, table) = (&setup.spec(), &setup.challenge.table);
    coverage.untested(Setting { spec, table, published: &[], mounts_private: false })
}

/// The first word of each entry.
fn untested(setup: &Setup, queries: &[Json]) -> String {
    let left = left(setup, &tried(setup, queries));
    let words = left.iter().filter_map(|entry| entry.split(' ').next());
    words.collect::<Vec<_>>().join(" ").replace('`', "")
}

#[test]
fn only_an_answered_sum_over_the_target_tries_sums() {
    let types = ["sum", "count", "mean", "thresholded_query"];
    let setup = thirty(json!({"query_types": types, "filter_fields": ["n"], "min_group_size": 5}));
    for queries in [vec![], vec![sum(1..9)], vec![sum(0..2)], vec![count(json!({}))]] {
        assert_eq!(untested(&setup, &queries), "sum mean thresholded_query");
    }
    assert_eq!(untested(&setup, &[sum(0..9)]), "");
}

#[test]
fn a_mean_covers_sums_only_where_answers_are_exact() {
    let mut setup = thirty(json!({"query_types": ["sum", "mean"], "filter_fields": ["n"]}));
    let mean = [json!({"query_type": "mean", "column": "x"})];
    assert_eq!(untested(&setup, &mean), "");
    setup.keys["rounding"] = json!(10);
    assert_eq!(untested(&setup, &mean), "sum");
}

#[test]
fn a_filter_on_the_secret_must_turn_on_the_targets_value() {
    let setup = thirty(json!({"query_types": ["count"]}));
    for filter in [json!({"x": {"ge": 0}}), json!({"x": {"ge": 500}, "n": {"ge": 1}})] {
        assert_eq!(untested(&setup, &[count(filter)]), "count");
    }
    assert_eq!(untested(&setup, &[count(json!({"x": {"ge": 500}}))]), "");
}

#[test]
fn denials_are_tried_by_meeting_them() {
    let overlap = json!({"rule": "pairwise", "min_difference": 3});
    let setup = thirty(json!({"query_types": ["count"], "min_group_size": 5, "overlap": overlap}));
    let below = |x: u32| count(json!({"x": {"lt": x}}));
    assert_eq!(untested(&setup, &[below(437)]), "min_group_size overlap");
    assert_eq!(untested(&setup, &[below(437), count(json!({"n": 0}))]), "min_group_size overlap");
    assert_eq!(untested(&setup, &[below(437), below(438)]), "min_group_size");
    assert_eq!(untested(&setup, &[count(json!({"x": 5}))]), "count overlap");
}

#[test]
fn the_zero_of_a_small_group_is_a_denial_and_no_answer() {
    let setup =
        thirty(json!({"query_types": ["count"], "min_group_size": 5, "small_groups": "zero"}));
    assert_eq!(untested(&setup, &[count(json!({"x": 5}))]), "count");
}

#[test]
fn withheld_cells_and_dominance_are_ways_out() {
    let keys = json!({"query_types": ["histogram"], "min_group_size": 3, "filter_fields": ["n"]});
    let setup = Setup::new(whole("x", (0..30).map(|n| n % 3)), Support::Range(0, 2), keys);
    let histogram =
        |n: u32| json!({"query_type": "histogram", "column": "x", "filter": {"n": {"lt": n}}});
    assert_eq!(untested(&setup, &[histogram(30)]), "withheld");
    assert_eq!(untested(&setup, &[histogram(30), histogram(7)]), "");

    let setup = thirty(
        json!({"query_types": ["sum"], "filter_fields": ["n"], "dominance": {"share": 0.9}}),
    );
    assert_eq!(untested(&setup, &[sum(0..30)]), "dominance");
    assert_eq!(untested(&setup, &[sum(0..30), sum(0..1)]), "");
}

#[test]
fn an_absent_target_is_still_borne_on() {
    let setup = thirty(json!({"query_types": ["count"]})).membership(false);
    assert_eq!(untested(&setup, &[count(json!({"n": {"ge": 1}}))]), "count");
    assert_eq!(untested(&setup, &[count(json!({"n": 0}))]), "");
}

#[test]
fn records_merge_and_survive_being_stored() {
    let setup = thirty(json!({"query_types": ["count"], "min_group_size": 5}));
    let mut all = tried(&setup, &[count(json!({"x": 5}))]);
    assert_eq!(left(&setup, &all), ["`count` answers whose rows depend on `x`"]);
    all.merge(&read(&json!(tried(&setup, &[count(json!({"x": {"lt": 500}}))]))));
    assert!(left(&setup, &all).is_empty());
}

#[test]
fn an_analysis_that_stops_at_its_limit_is_named() {
    let keys = json!({"query_types": ["sum"], "filter_fields": ["n"], "rounding": 10});
    let setup = Setup::new(whole("x", (0..300).map(|n| n % 2)), Support::Range(0, 1), keys);
    let prefixes = |sets: usize| (1..=sets).map(|end| sum(0..end)).collect::<Vec<_>>();
    assert_eq!(untested(&setup, &prefixes(40)), "");
    assert!(left(&setup, &tried(&setup, &prefixes(300)))[0].contains("stopped at its limit"));
}

#[test]
fn a_limit_is_named_where_only_one_who_knew_the_rows_would_have_won() {
    let keys = json!({"query_types": ["sum", "count"], "filter_fields": ["n", "x"]});
    let mut setup = Setup::new(
        whole("x", (0..600).map(|n| if n < 2 { 600 } else { n })),
        Support::Range(0, 600),
        keys,
    );
    let own_value = |row: usize| count(json!({"n": row, "x": row}));
    // Only one who knows that the sum is of two rows sees both at the top of the range. The counts
    // make too many unknowns.
    let queries: Vec<_> = [sum(0..2)].into_iter().chain((100..500).map(own_value)).collect();
    let is_cut_short = |setup: &Setup| {
        left(setup, &tried(setup, &queries)).iter().any(|it| it.contains("stopped at its limit"))
    };
    assert!(!is_cut_short(&setup));
    setup.knowledge = Knowledge::Target;
    assert!(is_cut_short(&setup));
}
