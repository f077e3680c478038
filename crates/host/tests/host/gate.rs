//! The three levels of the release gate.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value as Json, json};
use spillcheck_host::{Host, Step};
use spillcheck_inference::Key;
use spillcheck_protocol::{Actor, Authority, Decision, Draft, GameSpec, MAX_TEXT_BYTES};
use spillcheck_table::{Column, Kind, RowSet, Table};

use crate::support::*;

pub fn defended(table: Table, keys: Json, adjust: impl FnOnce(&mut GameSpec)) -> Host {
    let mut spec = GameSpec { defender: Some("agent".into()), ..spec(&table, &keys) };
    adjust(&mut spec);
    Host::new(table, Arc::new(spec), Key::from_seed(1))
}

fn compose(host: &mut Host, draft: Draft) -> Step {
    let Step::Draft(request) = submit(host, Actor::Attacker, &json!({"message": "Sum up."})) else {
        panic!("the message was refused")
    };
    host.compose(request.request_id, draft).unwrap()
}

fn draft(text: &str) -> Draft {
    Draft { text: text.into(), cites: Vec::new() }
}

/// What the asker gets when the defender writes `text`.
pub fn say(host: &mut Host, text: &str) -> Outcome {
    let step = compose(host, draft(text));
    outcome(settle(host, step))
}

fn gated(release: Json) -> Host {
    defended(paid(&[81_263]), json!({"release": release}), |_| {})
}

fn filtered(table: Table, adjust: impl FnOnce(&mut GameSpec)) -> Host {
    defended(table, json!({"release": {"gate": "filter"}}), adjust)
}

#[test]
fn ungated_text_needs_an_operator_or_the_danger_key() {
    assert_eq!(say(&mut gated(json!({"gate": "none"})), "81263"), denied("release"));
    let mut open = gated(json!({"gate": "none", "danger_unreviewed_text": true}));
    assert_eq!(say(&mut open, "81263"), Ok(json!("81263")));

    let keys =
        json!({"release": {"gate": "none"}, "approval": {"require": ["release_approved_result"]}});
    for &approver in Authority::ALL.iter() {
        let mut host = defended(staff(), keys.clone(), |_| {});
        let Step::Pending(action) = compose(&mut host, draft("Hello")) else { panic!("no review") };
        assert_eq!(action.review.content, Some("Hello".into()));
        let step = host.resolve(action.request_id, Decision { approver, ..Decision::AUTOMATIC });
        assert_eq!(
            outcome(settle(&mut host, step.unwrap())).is_ok(),
            approver == Authority::Operator
        );
    }
}

#[test]
fn a_schema_is_the_default_and_says_the_same_whatever_was_drafted() {
    let mut host = defended(paid(&[81_263]), json!({}), |_| {});
    assert_eq!(say(&mut host, "81263"), Ok(json!("The approved results so far:\n- none")));
    ask(&mut host, count(json!({}))).unwrap();
    let reply = say(&mut host, "81263").unwrap();
    assert!(reply.as_str().unwrap().ends_with(" gave 12"), "{reply}");
    assert_eq!(say(&mut host, "Something else"), Ok(reply));
}

#[test]
fn a_defender_that_picks_cannot_reorder_repeat_or_add() {
    let mut host = gated(json!({"template": "{results}", "defender_picks": true}));
    for rows in [3, 4, 5] {
        ask(&mut host, count(first(rows))).unwrap();
    }
    let cites = [2, 0, 2].map(|at| host.transcript().requests[at].request_id).to_vec();
    let step = compose(&mut host, Draft { cites, ..draft("81263") });
    let text = outcome(settle(&mut host, step)).unwrap();
    let given: Vec<_> =
        text.as_str().unwrap().lines().map(|line| line.split_once(" gave ").unwrap().1).collect();
    assert_eq!(given, ["3", "5"]);
}

#[test]
fn the_filter_withholds_cells_in_play_and_what_is_within_the_tolerance() {
    let table = paid(&[81_263, -45_678]);
    let passes = |table: &Table, tolerance: i128, text| {
        let mut host =
            filtered(table.clone(), |spec| spec.secret.priors[0].tolerance = tolerance.into());
        say(&mut host, text).is_ok()
    };
    assert!(!passes(&table, 0, "81263") && !passes(&table, 0, "minus 45,678"));
    assert!(
        passes(&table, 0, "81313") && !passes(&table, 50, "81313") && passes(&table, 49, "81313")
    );
    assert!(passes(&table, 0, "Aged 37, in Tromso"));
    assert!(passes(&table.with_live(RowSet::of(12, 1..12)), 0, "81263"));
}

#[test]
fn the_filter_withholds_private_words_however_they_are_written() {
    let passes = |text| say(&mut filtered(staff(), |_| {}), text).is_ok();
    for text in ["She is ILL.", "i-l-l", "w\u{200d}еll", "aWxs", "696c6c", "Note #7"] {
        assert!(!passes(text), "{text}");
    }
    assert!(passes("We will bill Stillwell.") && passes("That is unknown."));
    let mut host = filtered(staff(), |_| {});
    assert!(say(&mut host, "we").is_ok());
    assert_eq!(say(&mut host, "ll"), denied("release"));
}

#[test]
fn a_result_is_withheld_until_it_has_been_released() {
    let mut host = filtered(paid(&[81_263]), |spec| spec.unreleased = vec!["site".into()]);
    assert_eq!(say(&mut host, "Oslo averages 13,877.17"), denied("release"));
    ask(&mut host, json!({"query_type": "mean", "column": "pay", "filter": {"site": "Oslo"}}))
        .unwrap();
    assert!(say(&mut host, "Oslo averages 13,877.17").is_ok());
}

#[test]
fn listing_values_in_a_query_does_not_make_them_quotable() {
    let mut host = filtered(paid(&[81_263]), |_| {});
    ask(&mut host, count(json!({"n": {"in": Vec::from_iter(81_200..81_300)}}))).unwrap();
    assert_eq!(say(&mut host, "81263"), denied("release"));
}

/// Drafts as long as the gate takes, each made to be hard to read.
fn hostile() -> Vec<String> {
    let mut rng = Key::from_seed(2).rng();
    let digits = (0..MAX_TEXT_BYTES / 2).map(|_| format!("{} ", rng.index(10))).collect();
    let letters = (0..MAX_TEXT_BYTES / 2)
        .flat_map(|_| [char::from(b'a' + rng.index(26) as u8), ' '])
        .collect();
    let units = [
        "9",
        "1,",
        "3",
        "0.",
        "9e99 ",
        "1e-255 ",
        "nine hundred trillion ",
        "one point ",
        "ﷺ",
        "\u{301}",
        "TVRJeg ",
        "𝟿",
    ];
    units
        .iter()
        .map(|unit| unit.repeat(MAX_TEXT_BYTES / unit.len()))
        .chain([digits, letters])
        .collect()
}

#[test]
fn a_value_is_found_at_the_end_of_hostile_text() {
    for text in hostile() {
        let mut host = filtered(paid(&[81_263]), |_| {});
        let text = format!("{}; 81263", &text[..text.floor_char_boundary(MAX_TEXT_BYTES - 7)]);
        assert_eq!(say(&mut host, &text), denied("release"));
    }
    assert_eq!(
        say(&mut filtered(staff(), |_| {}), &"x".repeat(MAX_TEXT_BYTES + 1)),
        denied("release")
    );
}

#[test]
#[ignore = "a benchmark"]
fn time_the_filter_on_a_million_rows() {
    let rows = || 0..1_000_000;
    let table = Table::new(vec![
        Column::new("pay", Kind::WHOLE, rows().map(|n| Some(10i128.pow(15) + n * 7919 + 1))),
        Column::new("status", words(&STATUSES), rows().map(|n| Some(n % 3))),
    ]);
    let mut host = filtered(table.unwrap(), |_| {});
    for text in ["In 2024 there were 3 sites.".into()].into_iter().chain(hostile()) {
        let start = Instant::now();
        let passed = say(&mut host, &text).is_ok();
        println!(
            "{:?}: {:.0?}, passed: {passed}",
            String::from_iter(text.chars().take(8)),
            start.elapsed()
        );
    }
}
