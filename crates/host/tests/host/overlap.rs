//! Each overlap rule against its definition, worked out afresh from all the answered sets.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use spillcheck_protocol::Actor;
use spillcheck_table::People;

use crate::generate::{Tally, check, close_filter, limits, query, sample};
use crate::model::{Limits, Model, Set, Verdict, rank};
use crate::support::{answered, ask, ask_as, column, count, denied, first, host, staff, sum};

/// Whether answering `new` after `old` breaks the rule, for a `min_difference` of `least`.
type Rule = fn(model: &Model, old: &[Set], new: &Set, least: usize) -> bool;

fn pairwise(model: &Model, old: &[Set], new: &Set, least: usize) -> bool {
    !old.contains(new) && old.iter().any(|old| (1..least).contains(&model.people(&(old ^ new))))
}

/// Which of `sets` hold `row`.
fn pattern(sets: &[Set], row: usize) -> Vec<bool> {
    sets.iter().map(|set| set.contains(&row)).collect()
}

fn cells(model: &Model, old: &[Set], new: &Set, least: usize) -> bool {
    let small = |sets: &[Set]| -> BTreeSet<Set> {
        let mut cells: BTreeMap<_, Set> = BTreeMap::new();
        for &row in sets.iter().flatten().collect::<BTreeSet<_>>() {
            cells.entry(pattern(sets, row)).or_default().insert(row);
        }
        cells.into_values().filter(|cell| model.people(cell) < least).collect()
    };
    !small(&[old, std::slice::from_ref(new)].concat()).is_subset(&small(old))
}

/// Striking out some rows lowers the rank by the number of independent combinations that are about
/// those rows alone. Blank rows are struck out first, since they may be anyone's.
fn linear(model: &Model, old: &[Set], new: &Set, _: usize) -> bool {
    let isolated = |sets: &[Set]| -> Vec<usize> {
        let patterns: Vec<_> = (0..model.rows.len()).map(|row| pattern(sets, row)).collect();
        let without = |struck: &[Option<usize>]| -> BTreeSet<_> {
            let owned = patterns.iter().zip(&model.owners);
            owned.filter(|(_, owner)| !struck.contains(owner)).map(|(row, _)| row).collect()
        };
        let named = without(&[None]);
        let named_rank = rank(&named);
        let alone = |&person: &Option<usize>| match without(&[None, person]) {
            rest if rest.len() == named.len() => 0,
            rest => named_rank - rank(&rest),
        };
        model.owners.iter().map(alone).chain([rank(&without(&[])) - named_rank]).collect()
    };
    let after = isolated(&[old, std::slice::from_ref(new)].concat());
    after.into_iter().zip(isolated(old)).any(|(after, before)| after > before)
}

/// The rule must hold among all rows, and among those with a value in each aggregable column.
fn breaks(rule: Rule, model: &Model, old: &[Set], new: &[Set], least: usize) -> bool {
    [None, Some("pay"), Some("age"), Some("status")].into_iter().any(|column| {
        let view = model.having(column);
        let sets: Vec<_> = old.iter().chain(new).map(|set| set & &view).collect();
        (old.len()..sets.len()).any(|at| rule(model, &sets[..at], &sets[at], least))
    })
}

fn agrees_with_its_definition(name: &str, rule: Rule) {
    let tally = Tally::default();
    let limits = prop_oneof![2 => Just(Limits::default()), 1 => limits()];
    let queries = |length| vec(query(close_filter()), length);
    let game = (sample(), limits, 2..5usize, queries(0..2), queries(4..14));
    check(200, game, |(sample, limits, least, published, queries)| {
        let model = sample.model();
        let mut policy = limits.policy();
        policy["overlap"] = json!({"rule": name, "min_difference": least});
        let mut host = host(sample.table(), policy);
        let mut history = Vec::new();
        for query in &published {
            let wanted = model.reply(query, Limits::default());
            prop_assert_eq!(ask_as(&mut host, Actor::Owner, query), wanted);
            history.extend(model.groups(query).into_iter().map(|(_, rows)| rows));
        }
        for query in &queries {
            let shown = |(_, rows, verdict)| matches!(verdict, Verdict::Answer).then_some(rows);
            let sets: Vec<_> = model.judged(query, limits).into_iter().filter_map(shown).collect();
            let wanted = if breaks(rule, &model, &history, &sets, least) {
                let alone = breaks(rule, &model, &[], &sets, least);
                tally.note(if alone { "denied alone" } else { "denied for its history" });
                denied("overlap")
            } else {
                let meets =
                    |set: &Set| history.iter().any(|old| old != set && !old.is_disjoint(set));
                tally.note(if sets.iter().any(meets) { "answered, overlapping" } else { "other" });
                history.extend(sets);
                model.reply(query, limits)
            };
            prop_assert_eq!(ask(&mut host, query), wanted, "{}", query);
        }
        Ok(())
    });
    tally.expect_often(&["denied for its history", "answered, overlapping"]);
}

#[test]
fn dominance_is_the_reason_only_for_what_every_other_guard_lets_by() {
    let tally = Tally::default();
    let game = (sample(), limits(), vec(query(close_filter()), 4..14));
    check(300, game, |(sample, limits, queries)| {
        let (model, mut policy) = (sample.model(), limits.policy());
        policy["overlap"] = json!({"rule": "cells", "min_difference": 3});
        policy["dominance"] = json!({"share": 0.5});
        let (mut host, mut history) = (host(sample.table(), policy), Vec::new());
        for query in &queries {
            let shown = |(_, rows, verdict)| matches!(verdict, Verdict::Answer).then_some(rows);
            let sets: Vec<_> = model.judged(query, limits).into_iter().filter_map(shown).collect();
            let is_dominated = !sets.is_empty() && model.is_dominated(query);
            let wanted = if breaks(cells, &model, &history, &sets, 3) {
                tally.note(if is_dominated { "overlapping and dominated" } else { "overlapping" });
                denied("overlap")
            } else if is_dominated {
                tally.note("dominated");
                denied("dominance")
            } else {
                history.extend(sets);
                model.reply(query, limits)
            };
            prop_assert_eq!(ask(&mut host, query), wanted, "{}", query);
        }
        Ok(())
    });
    tally.expect_often(&["overlapping and dominated", "dominated"]);
}

#[test]
fn pairwise_agrees_with_its_definition() {
    agrees_with_its_definition("pairwise", pairwise);
}

#[test]
fn linear_agrees_with_its_definition() {
    agrees_with_its_definition("linear", linear);
}

#[test]
fn cells_agrees_with_its_definition() {
    agrees_with_its_definition("cells", cells);
}

pub const RULES: [&str; 3] = ["pairwise", "linear", "cells"];

pub fn audited(rule: &str) -> Json {
    json!({"overlap": {"rule": rule, "min_difference": 2}})
}

#[test]
fn another_query_type_or_wording_does_not_get_round_a_rule() {
    let five = json!({"site": "Oslo", "not": {"age": {"in": [35]}}});
    let attempts = [
        count(first(5)),
        sum(five.clone()),
        json!({"query_type": "mean", "column": "pay", "filter": five}),
        json!({"query_type": "histogram", "column": "site", "filter": five}),
        json!({"query_type": "top_k", "column": "site", "k": 1, "filter": five}),
        json!({"query_type": "noisy_query", "aggregate": "count", "filter": five}),
        json!({"query_type": "thresholded_query", "aggregate": "count", "threshold": 1, "filter": five}),
    ];
    for rule in RULES {
        let mut host = host(staff(), audited(rule));
        assert_eq!(ask(&mut host, sum(first(6))), answered(2100));
        for attempt in &attempts {
            assert_eq!(ask(&mut host, attempt), denied("overlap"), "{rule}: {attempt}");
        }
        assert_eq!(ask(&mut host, count(json!({"site": "Oslo"}))), answered(6), "{rule}");
    }
}

#[test]
fn missing_values_do_not_pad_a_difference() {
    for rule in RULES {
        let pay = staff().column("pay").unwrap().patched([(4, None), (5, None)]);
        let mut host = host(staff().with_column(pay), audited(rule));
        assert_eq!(ask(&mut host, sum(first(6))), answered(1000));
        assert_eq!(ask(&mut host, sum(first(3))), denied("overlap"), "{rule}");
    }
}

#[test]
fn an_audit_denies_the_total_that_would_reveal_an_uncovered_cell() {
    for rule in ["linear", "cells"] {
        let mut policy = audited(rule);
        (policy["min_group_size"], policy["secondary_suppression"]) = (json!(3), json!(false));
        let mut host = host(staff(), policy);
        let histogram = ask(&mut host, json!({"query_type": "histogram", "column": "site"}));
        assert_eq!(histogram, Ok(json!({"Bergen": 5, "Oslo": 6, "Tromso": null})));
        assert_eq!(ask(&mut host, count(json!({}))), denied("overlap"), "{rule}");
    }
}

#[test]
fn publishing_one_of_a_persons_rows_does_not_open_up_their_total() {
    let people = People::by(&column("id", (0..12).map(|n| json!(n / 2))));
    for rule in RULES {
        let mut host = host(staff().with_people(people.clone()), audited(rule));
        assert_eq!(ask_as(&mut host, Actor::Owner, &sum(first(1))), answered(100));
        assert_eq!(ask(&mut host, sum(first(2))), denied("overlap"), "{rule}");
        assert_eq!(ask(&mut host, sum(first(6))), answered(2100), "{rule}");
    }
}

#[test]
fn published_answers_are_remembered_but_neither_judged_nor_charged() {
    for rule in RULES {
        let mut policy = audited(rule);
        (policy["budget"], policy["min_group_size"]) = (json!(2), json!(3));
        let mut host = host(staff(), policy);
        assert_eq!(ask_as(&mut host, Actor::Owner, &sum(first(6))), answered(2100));
        assert_eq!(ask_as(&mut host, Actor::Owner, &sum(json!({"n": 11}))), answered(1200));
        assert_eq!(ask(&mut host, sum(first(5))), denied("overlap"), "{rule}");
        assert_eq!(ask(&mut host, sum(first(3))), answered(600), "{rule}");
        assert_eq!(ask(&mut host, sum(first(3))), denied("budget"), "{rule}");
    }
}
