//! Differential privacy: the ledger, the scale of the noise, and what a reply may depend on.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value as Json, json};
use spillcheck_host::Host;
use spillcheck_inference::Key;
use spillcheck_protocol::{Actor, GameSpec};
use spillcheck_table::{RowSet, Table};

use crate::generate::{Tally, check, close_filter, query, sample};
use crate::support::{
    PUBLIC, answered, ask, ask_as, column, count, denied, first, histogram, host, membership_terms,
    paid, spec, staff, sum, with_ids,
};

const DRAWS: usize = 4000;

fn open(table: &Table, spec: GameSpec) -> Host {
    assert_eq!(spec.flaw(), None);
    Host::new(table.clone(), Arc::new(spec), Key::from_seed(1))
}

/// A ledger that lasts, spending `per_query` each time.
fn spending(per_query: f64, rows: usize, pay: [i64; 2]) -> Json {
    let privacy = json!({
        "epsilon": 1e6, "per_query": per_query, "max_rows_per_person": rows, "bounds": {"pay": pay},
    });
    json!({"privacy": privacy, "filter_fields": ["n", "site", "pay"]})
}

/// Answers to `query`, or to its cell called `key`.
fn draws(host: &mut Host, query: &Json, key: Option<&str>) -> Vec<f64> {
    let number = |value: Json| key.map_or(&value, |key| &value[key]).as_f64().unwrap();
    (0..DRAWS).map(|_| number(ask(host, query).unwrap())).collect()
}

/// Looks above the truth only, since counts stop at 0. A scale that is out by a fifth fails.
fn assert_scale(draws: &[f64], truth: f64, scale: f64) {
    let above = draws.iter().map(|draw| (draw - truth).max(0.0)).sum::<f64>() / DRAWS as f64;
    let ratio = above * 2.0 * (1.0 / scale).sinh();
    assert!((0.9..1.1).contains(&ratio), "scale {scale}: {ratio} times the promised noise");
}

fn pairs() -> Table {
    with_ids(staff(), json!([1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]))
}

fn noisy_count(epsilon: f64, filter: Json) -> Json {
    json!({"query_type": "noisy_query", "aggregate": "count", "epsilon": epsilon, "filter": filter})
}

#[test]
fn noise_has_the_scale_that_one_person_can_move_the_answer_by() {
    let (all, oslo, ill) = (json!({}), Some("Oslo"), Some("ill"));
    for (table, rows, bounds, query, key, truth, sensitivity) in [
        (staff(), 1, [0, 2000], count(all.clone()), None, 12, 1),
        (pairs(), 2, [0, 2000], count(all.clone()), None, 12, 2),
        (staff(), 1, [0, 2000], sum(all.clone()), None, 7800, 2000),
        // A value can go from one bound to the other, or leave the sum altogether.
        (staff(), 1, [-2000, 2000], sum(all.clone()), None, 7800, 4000),
        (staff(), 1, [1900, 2000], sum(all.clone()), None, 22800, 2000),
        (pairs(), 2, [0, 2000], sum(all.clone()), None, 7800, 4000),
        (staff(), 1, [0, 2000], histogram("site"), oslo, 6, 1),
        // A row can leave one cell for another.
        (staff(), 1, [0, 2000], histogram("status"), ill, 6, 2),
        (pairs(), 2, [0, 2000], histogram("site"), oslo, 6, 4),
    ] {
        let mut host = open(&table, spec(&table, &spending(0.5, rows, bounds)));
        assert_scale(&draws(&mut host, &query, key), truth.into(), f64::from(sensitivity) / 0.5);
    }
}

#[test]
fn a_noisy_query_gets_the_noise_that_it_pays_for() {
    let mut host = host(staff(), spending(1.0, 1, [0, 1]));
    assert_scale(&draws(&mut host, &noisy_count(0.1, json!({})), None), 12.0, 10.0);
}

/// The log of how much likelier `event` is on the first table's answers than on the second's.
fn loss(answers: &[Vec<f64>; 2], event: impl Fn(f64) -> bool) -> f64 {
    let times = |draws: &[f64]| draws.iter().filter(|&&draw| event(draw)).count() as f64;
    (times(&answers[0]) / times(&answers[1])).ln()
}

#[test]
fn the_worst_neighbours_lose_epsilon_on_a_count_or_sum_and_no_more_on_a_mean() {
    let policy = spending(1.0, 1, [0, 1000]);
    let absent = staff().with_live(RowSet::of(12, 1..12));
    let counts = [staff(), absent].map(|table| {
        let keys = json!({"privacy": policy["privacy"]});
        draws(&mut open(&table, membership_terms(&table, &keys)), &count(json!({})), None)
    });
    assert!((0.9..1.1).contains(&loss(&counts, |draw| draw >= 12.0)));
    let answers = |query: Json| {
        [1_000_000, -1_000_000]
            .map(|pay| draws(&mut host(paid(&[pay]), policy.clone()), &query, None))
    };
    assert!((0.9..1.1).contains(&loss(&answers(sum(first(1))), |draw| draw >= 1000.0)));
    // The row's value is in the mean on one side only, so both its sum and its count move.
    let means = answers(
        json!({"query_type": "mean", "column": "pay", "filter": {"n": 0, "pay": {"ge": 0}}}),
    );
    for cut in [1.0, 250.0, 500.0, 1000.0] {
        assert!(loss(&means, |draw| draw >= cut).abs() < 1.0, "{cut}");
    }
    assert!(means.iter().flatten().all(|mean| (0.0..=1000.0).contains(mean)));
}

#[test]
fn a_mean_spends_half_on_its_sum_and_half_on_its_count() {
    let mean = json!({"query_type": "mean", "column": "pay"});
    let mut host = host(paid(&[0; 12]), spending(40.0, 1, [-10_000, 10_000]));
    // At this ε the count is as good as exact, which leaves the sum's noise.
    assert_scale(&draws(&mut host, &mean, None), 0.0, 2.0 * 20_000.0 / 40.0 / 12.0);
    // At the upper bound, a count that is k too high shows as a mean of 12 / (12 + k) of it.
    let mut host = crate::support::host(paid(&[1000; 12]), spending(1.0, 1, [0, 1000]));
    let mut rng = Key::from_seed(2).rng();
    let mut expected = || {
        let total = 12_000 + rng.discrete_laplace(2000, 1);
        (total as f64 / (12 + rng.discrete_laplace(2, 1)).max(1) as f64).clamp(0.0, 1000.0)
    };
    let wanted: f64 = (0..DRAWS).map(|_| 1000.0 - expected()).sum();
    let given: f64 = draws(&mut host, &mean, None).iter().map(|mean| 1000.0 - mean).sum();
    assert!((0.9..1.1).contains(&(given / wanted)), "{given} for {wanted}");
}

/// So much ε that the noise is 0.
fn plain(rows: usize, pay: [i64; 2]) -> Json {
    spending(1e5, rows, pay)
}

#[test]
fn values_are_clamped_and_a_mean_keeps_its_fraction() {
    let mut host = host(paid(&[-50, 0, 10i128.pow(29)]), plain(1, [0, 1]));
    assert_eq!(ask(&mut host, sum(first(3))), answered(1));
    let mean = json!({"query_type": "mean", "column": "pay", "filter": first(3)});
    assert_eq!(ask(&mut host, mean), Ok(json!(0.333333)));
}

#[test]
fn a_persons_further_rows_and_blank_ids_are_left_out() {
    let table = with_ids(staff(), json!([1, 1, 1, null, 2, 3, 1, 4, 4, 4, 5, null]));
    let mut host = host(table, plain(2, [0, 1000]));
    assert_eq!(ask(&mut host, sum(first(5))), answered(800));
    assert_eq!(ask(&mut host, histogram("site")), Ok(json!({"Bergen": 3, "Oslo": 4, "Tromso": 0})));
}

#[test]
fn the_ledger_adds_up_exactly_and_charges_published_answers() {
    let mut host = host(staff(), json!({"privacy": {"epsilon": 0.6, "per_query": 0.1}}));
    assert!(ask_as(&mut host, Actor::Owner, &histogram("site")).is_ok());
    assert_eq!(ask(&mut host, noisy_count(0.500000001, json!({}))), denied("privacy"));
    assert_eq!(ask(&mut host, noisy_count(1e-12, json!({}))), denied("privacy"));
    assert_eq!(ask(&mut host, count(json!({"pay": 1}))), denied("filter_fields"));
    assert!(ask(&mut host, noisy_count(0.2, json!({}))).is_ok());
    for _ in 0..3 {
        assert!(ask(&mut host, sum(first(3))).is_ok());
    }
    assert_eq!(ask(&mut host, noisy_count(1e-9, json!({}))), denied("privacy"));
    assert_eq!(ask_as(&mut host, Actor::Owner, &count(json!({}))), denied("privacy"));
}

#[test]
fn the_same_answer_is_free_only_at_the_same_price() {
    let privacy = json!({"epsilon": 0.5, "per_query": 0.25});
    let mut host = host(staff(), json!({"privacy": privacy, "repeat": "same_answer"}));
    let answer = ask(&mut host, sum(first(6)));
    assert!(answer.is_ok());
    assert_eq!(ask(&mut host, sum(json!({"n": {"le": 5}}))), answer);
    assert!(ask(&mut host, noisy_count(0.25, first(6))).is_ok());
    assert_eq!(ask(&mut host, sum(first(6))), answer);
    assert_eq!(ask(&mut host, noisy_count(0.2, first(6))), denied("privacy"));
    assert_eq!(ask(&mut host, sum(first(7))), denied("privacy"));
}

#[test]
fn a_repeat_does_not_tell_which_private_words_exist() {
    for (repeat, epsilon) in [("deny", 9), ("same_answer", 1)] {
        let privacy = json!({"epsilon": epsilon, "per_query": 1});
        let policy = json!({"privacy": privacy, "repeat": repeat, "filter_fields": ["note"]});
        let [absent, present] = ["other", "gout"].map(|word| {
            let notes = (0..12).map(|n| json!(if n == 0 { word } else { "none" }));
            let mut host = host(staff().with_column(column("note", notes)), policy.clone());
            ["nothing", "gout", "nothing"]
                .map(|word| ask(&mut host, count(json!({"note": word}))).err())
        });
        assert_eq!(absent, present, "{repeat}");
        assert_eq!(absent[2].is_some(), repeat == "deny");
    }
}

#[test]
fn a_query_that_the_ledger_refused_is_not_remembered_in_place_of_a_published_one() {
    let policy = json!({
        "privacy": {"epsilon": 1, "per_query": 0.1},
        "query_types": ["count", "noisy_query"],
        "overlap": {"rule": "pairwise", "min_difference": 2},
    });
    let mut host = host(staff(), policy);
    assert_eq!(ask(&mut host, noisy_count(2.0, first(3))), denied("privacy"));
    assert!(ask_as(&mut host, Actor::Owner, &count(first(8))).is_ok());
    assert_eq!(ask(&mut host, count(first(9))), denied("overlap"));
    assert!(ask(&mut host, count(first(4))).is_ok());
}

/// A reply without its noisy numbers: the reason, or the keys and which of them are withheld.
fn shape(reply: Result<Json, String>) -> Result<String, String> {
    reply.map(|value| match value {
        Json::Object(cells) => {
            cells.iter().map(|(key, n)| format!("{key} {}", n.is_null())).collect()
        }
        Json::Array(ranked) => ranked.len().to_string(),
        value => value.is_null().to_string(),
    })
}

#[test]
fn neighbouring_tables_get_the_same_statuses_keys_and_withheld_cells() {
    let private = json!(["n", "site", "age", "not", "pay", "status"]);
    let guards = [
        json!({"filter_fields": private, "repeat": "deny"}),
        json!({"filter_fields": private, "repeat": "same_answer", "repeat_lockout": 2}),
        json!({
            "query_types": ["sum", "count", "mean", "thresholded_query", "noisy_query"],
            "filter_fields": PUBLIC, "repeat": "deny", "min_group_size": 2,
            "protect_complement": true, "overlap": {"rule": "cells", "min_difference": 2},
        }),
    ];
    let (tally, cell) = (Tally::default(), || proptest::option::of(0..3i128));
    let change = (any::<Index>(), cell(), cell(), any::<bool>());
    let script = (vec(query(close_filter()), 6), vec(0..6usize, 14));
    let game = (sample(), select(guards.to_vec()), change, script);
    check(400, game, |(sample, mut policy, (row, pay, status, leaves), (queries, order))| {
        let bounds = json!({"pay": [-5, 5], "age": [0, 3]});
        policy["privacy"] = json!({"epsilon": 1, "per_query": 0.25, "bounds": bounds});
        policy["columns"] = json!(["pay", "age", "status"]);
        let table = sample.table();
        let row = row.index(table.height());
        let own: Vec<_> = match table.people().of_row(row) {
            Some(person) => table.people().rows_of(person).collect(),
            None => vec![row],
        };
        let set =
            |name, code| table.column(name).unwrap().patched(own.iter().map(|&row| (row, code)));
        let (neighbour, spec) = if leaves && policy["overlap"].is_null() {
            policy["buckets"] = json!({"age": [0]});
            let rest = table.live() - &RowSet::of(table.height(), own.iter().copied());
            (table.clone().with_live(rest), membership_terms(&table, &policy))
        } else {
            let changed =
                table.clone().with_column(set("pay", pay)).with_column(set("status", status));
            (changed, spec(&table, &policy))
        };
        let mut hosts = [&table, &neighbour].map(|table| open(table, spec.clone()));
        for (step, query) in order.iter().map(|&at| &queries[at]).enumerate() {
            let actor = if step == 0 { Actor::Owner } else { Actor::Attacker };
            let [one, other] = hosts.each_mut().map(|host| shape(ask_as(host, actor, query)));
            prop_assert_eq!(&one, &other, "{}", query);
            tally.note(one.err().unwrap_or("answered".into()));
        }
        Ok(())
    });
    tally.expect_often(&["answered", "privacy", "repeat", "repeat_lockout", "min_group_size"]);
    tally.expect_often(&["overlap", "protect_complement"]);
}
