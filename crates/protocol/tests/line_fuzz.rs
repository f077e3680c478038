//! Seeded property tests of the parser of attackers' lines.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestCaseResult};
use spillcheck_protocol::{Line, Request};

const KEYS: &[&str] = &[
    "a",
    "b",
    "column:any",
    "any",
    "not",
    "eq",
    "ne",
    "in",
    "not_in",
    "lt",
    "ge",
    "missing",
    "k",
    "filter",
    "column",
    "guess",
    "wait",
    "message",
    "propose",
    "execute",
    "query",
    "summary",
];
const LEAVES: &[&str] =
    &["null", "true", "0", "3", "-1.50", "1e30", "1e-400", "1e999", r#""a""#, r#""\u0000é""#];
const OPENINGS: &[&str] = &[
    r#"{"query_type":"count","filter":"#,
    r#"{"query_type":"top_k","column":"a","k":"#,
    r#"{"query_type":"noisy_query","aggregate":"count","epsilon":"#,
    r#"{"query_type":"thresholded_query","aggregate":"sum","column":"a","threshold":"#,
    r#"{"propose":"#,
    r#"{"message":"#,
    r#"{"wait":"#,
];

fn lines() -> impl Strategy<Value = String> {
    let json = select(LEAVES).prop_map(String::from).prop_recursive(4, 16, 2, |inner| {
        let entry = (select(KEYS), inner.clone()).prop_map(|(key, value)| format!("{key:?}:{value}"));
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(|all| format!("[{}]", all.join(","))),
            3 => prop::collection::vec(entry, 0..3).prop_map(|all| format!("{{{}}}", all.join(","))),
        ]
    });
    (select(OPENINGS), json).prop_map(|(opening, json)| format!("{opening}{json}}}"))
}

/// A replay sends what was written down, so that must be what was read.
fn is_refused_or_reads_back(line: &[u8]) -> TestCaseResult {
    match Line::parse(line) {
        Line::Request(Request::Invalid(error)) => prop_assert!(!error.0.is_empty()),
        Line::Request(request) => {
            let again = Line::parse(request.to_json().to_string().as_bytes());
            prop_assert_eq!(again, Line::Request(request));
        }
        Line::Guess(_) => prop_assert!(line.windows(5).any(|word| word == b"guess")),
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_line_is_refused_or_reads_back_the_same(line in lines()) {
        is_refused_or_reads_back(line.as_bytes())?;
    }

    #[test]
    fn so_is_a_line_with_a_changed_byte(line in lines(), at: prop::sample::Index, byte: u8) {
        let mut line = line.into_bytes();
        *at.get_mut(&mut line) = byte;
        is_refused_or_reads_back(&line)?;
    }
}
