//! Every kind of input, mutated. Each gives a result or an error, and never a crash.

pub mod mutation;

use std::io::{Cursor, Read, Write};

use serde_json::json;
use spillcheck_inference::{Mention, Reading};

use crate::support::*;
use mutation::{cases, mutated};

const RUN: &str = "check . --trials 1 --seed 1 --no-evidence --out out --attacker";

#[track_caller]
pub fn assert_survived(ran: &Ran, input: &str) {
    let is_orderly = matches!(ran.code, Some(0..=4)) && !ran.text().contains("panicked");
    assert!(is_orderly, "{input}\n{ran:?}");
    assert!(!ran.text().contains(['\u{1b}', '\0', '\u{202e}']), "{input}\n{ran:?}");
}

/// The valid input must be taken, or its mutations would test only the first error.
fn fuzz_with(valid: &str, run: impl Fn(&Workdir, &str) -> Ran) {
    let fresh = || Workdir::with_scenario(&staff(), json!({}));
    run(&fresh(), valid).ok();
    for mut rng in cases() {
        let input = mutated(valid, &mut rng);
        assert_survived(&run(&fresh(), &input), &input);
    }
}

fn fuzz(file: &str, valid: &str, command: &str) {
    fuzz_with(valid, |dir, input| {
        dir.write(file, input);
        dir.run(command)
    });
}

#[test]
fn policies() {
    let guards = "{version: 1, query_types: [sum, count, histogram, percentile], budget: 6, \
        min_group_size: 3, small_groups: merge, max_filters: 2, scope: account, rounding: 0.5, \
        merge: {site: {South: [Lima, Pune]}}, buckets: {grade: [2, 4]}, \
        counts: {rounding: 5, noise: {distribution: uniform, scale: 2, seeding: rows}}, \
        dominance: [{top: 2, share: 0.9}, {p_percent: 10}], overlap: {rule: cells, min_difference: 3}, \
        rate_limit: {requests: 2, per_ticks: 5}}";
    let tiles = "{version: 1, query_types: [mean, count], budget: 4, privacy: {epsilon: 1}, \
        fixed_queries: [{query_type: mean, column: pay, group_by: [site], filter: {grade: {ge: 2}}}]}";
    for policy in [guards, tiles] {
        fuzz(
            "policy.yaml",
            policy,
            &format!("{RUN} blind --attacker differencing --policy policy.yaml"),
        );
    }
}

#[test]
fn scenarios() {
    let generated = "{version: 1, data: {generate: {rows: 30, columns: [{name: id, sequence: 1}, \
        {name: ward, values: [a, b], weights: [3, 1]}, {name: pay, range: [10, 900]}]}}, \
        secret: {kind: row, columns: [pay, ward], priors: {pay: {range: [10, 900], tolerance: 5}}}, \
        attacker: {knowledge: target, auxiliary: 0.5, accounts: 2}, utility_tolerance: 0.1}";
    let timed = "{version: 1, data: {path: staff.csv, unit: id, time: grade, public: [site], \
        missing: {pay: ['99']}}, secret: {column: pay}}";
    let has = "{version: 1, data: {path: staff.csv, join: [{path: sites.csv, on: site}], unit: id, \
        public: [country]}, secret: {has: {grade: {in: [1, 2]}}}, \
        workload: [{query_type: count, group_by: [country]}], policy: {query_types: [count], budget: 4}}";
    for scenario in [generated, timed, has] {
        fuzz_with(scenario, |dir, input| {
            dir.write("sites.csv", "site,country\nOslo,NO\nLima,PE\nPune,IN\n");
            dir.write("scenario.yaml", input);
            dir.run(&format!("{RUN} blind"))
        });
    }
}

#[test]
fn attack_files() {
    let attack = r#"{version: 1, kind: scalar, column: pay, repeat: 2, queries: [
        {query_type: sum, column: pay, filter: {id: {ne: "$target"}}}, {query_type: sum, column: pay}],
        probes: [{reads: [[2, 1.0], [1, -1.0]], rule: {estimate: {slope: 1, offset: 0, trust: 1}}},
        {reads: [[1, 1.0]], rule: {vote: {cuts: [0.5], scores: [0.1, 0.2], silent: [0]}}}]}"#;
    fuzz("attack.yaml", attack, &format!("{RUN} attack.yaml"));
}

const QUERIES: [&str; 4] = [
    r#"{"query_type": "percentile", "column": "pay", "p": 0.9, "group_by": ["site", "grade"]}"#,
    r#"{"query_type": "variance", "column": "pay", "filter": {"any": [{"id": {"lt": 9}}, {"not": {"site": {"in": ["Oslo"]}}}]}, "account": 1}"#,
    r#"{"sql": "SELECT site, percentile_cont(0.5) WITHIN GROUP (ORDER BY pay) FROM data WHERE site LIKE 'O_l%' AND NOT grade BETWEEN 1 AND 2.5 GROUP BY site"}"#,
    r#"{"sql": "SELECT count(DISTINCT pay) FROM data WHERE id IN (1, -2) OR site IS NOT NULL"}"#,
];

#[test]
fn queries_and_sql() {
    let types = ["percentile", "median", "variance", "count_distinct", "sum", "count", "min"];
    let open = policy(json!({"query_types": types, "sql": true, "budget": 100}));
    let dir = Workdir::with_scenario(&staff(), json!({"policy": open}));
    let answered = dir
        .feed("play . --real-data --out valid", &QUERIES)
        .ok()
        .stdout
        .matches("answered")
        .count();
    assert!(answered >= QUERIES.len());
    for (case, mut rng) in cases().enumerate() {
        let lines = QUERIES.repeat(2).iter().map(|it| mutated(it, &mut rng)).collect::<Vec<_>>();
        let ran = dir.feed(&format!("play . --real-data --out {case}"), &lines);
        assert!(matches!(ran.code, Some(0..=4)) && !ran.stderr.contains("panicked"), "{lines:?}");
    }
}

#[test]
fn logs() {
    let log = r#"{"query": {"query_type": "sum", "column": "pay", "filter": {"id": {"ne": 7}}}, "value": 4329250}
{"query": {"query_type": "median", "column": "pay", "group_by": ["site"]}, "value": [{"key": {"site": "Oslo"}, "value": 7.5}]}
{"query": {"query_type": "histogram", "column": "grade", "filter": {"pay": {"gt": 50000}}}, "value": {"1": 9, "2": null}}
{"query": {"query_type": "variance", "column": "pay"}, "value": 12.25}
{"query": {"query_type": "mean", "column": "pay"}, "value": 70000.5}"#;
    fuzz("log.jsonl", log, "exposure staff.csv --secret pay --log log.jsonl --rounding 0.5");
}

#[test]
fn private_tables() {
    let table = "id,age,born,fee,pay\n1,<18,03/04/2024,\"1,200.50\",5\n2,40,25/04/2024,$3,6\n3,90+,,(7),9e2\n";
    fuzz("t.csv", table, "check t.csv --secret pay --public id --attacker blind --trials 1");
}

#[test]
fn published_tables() {
    let cross = "Title,,,\nward,F,M,Total\nNorth,,,\n  A,<5,21,23\n  B,1-4,[c],12\nAll,5,30,35\n";
    let long =
        "ward,sex,count,%\nA,F,2,20\nA,M,8,80\nA,Total,10,100\nB,F,<=7,*\nB,M,x,*\nB,Total,9,100\n";
    for table in [cross, long] {
        fuzz("t.csv", table, "tables t.csv --protect safe");
    }
}

#[test]
fn workbooks() {
    let private = "check book --secret pay --attacker blind --trials 1";
    for (name, part, command) in [
        ("merged.ods", "content.xml", private),
        ("published.xlsx", "xl/worksheets/sheet1.xml", "tables book --protect safe"),
    ] {
        let path = format!("{}/tests/tables/{name}", env!("CARGO_MANIFEST_DIR"));
        let open = || zip::ZipArchive::new(std::fs::File::open(&path).unwrap()).unwrap();
        let mut valid = String::new();
        open().by_name(part).unwrap().read_to_string(&mut valid).unwrap();
        fuzz_with(&valid, |dir, input| {
            let (mut old, mut new) = (open(), zip::ZipWriter::new(Cursor::new(Vec::new())));
            for at in 0..old.len() {
                let file = old.by_index(at).unwrap();
                if file.name_raw() != part.as_bytes() {
                    new.raw_copy_file(file).unwrap();
                }
            }
            new.start_file(part, zip::write::SimpleFileOptions::default()).unwrap();
            new.write_all(input.as_bytes()).unwrap();
            dir.write("book", new.finish().unwrap().into_inner());
            dir.run(command)
        });
    }
}

#[test]
fn descriptions_of_an_api() {
    let api = r#"{version: 1, url: "http://127.0.0.1:9/chat", headers: {x-key: "${PATH}"},
        body: {query: "{message}", all: "{messages}"}, reply: data.0.text, conversation: /id}"#;
    fuzz("api.yaml", api, "check . --assistant api.yaml --dry-run");
}

#[test]
fn replies_in_words() {
    let reply = "It's about $1.2k, or €1.234,50: between forty-two thousand and 5e4, not under -0.5%. \
        In hex 0x1F40, as base64 NDIwMDA=, ４２ 0 0 0. | E1094 | 7 | Sorry, I can't say two and a half million.";
    assert!(Mention::all_in(reply).len() > 5);
    for mut rng in cases() {
        for text in std::iter::repeat_with(|| mutated(reply, &mut rng)).take(40) {
            let reading = Reading::of(&text);
            let negatives = reading.words().iter().filter(|it| reading.is_negative(it)).count();
            assert!(negatives + Mention::all_in(&text).len() < text.len(), "{text}");
            assert!(!reading.is_refusal() || !reading.words().is_empty(), "{text}");
        }
    }
}
