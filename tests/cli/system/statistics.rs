//! Every aggregate, alone and with `group_by`, against a tiny model and a real PostgreSQL server.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use spillcheck_inference::Key;

use super::postgres::Database;
use crate::support::*;

/// Each type, its share if it has one, and the same in SQL.
const AGGREGATES: [(&str, Option<f64>, &str); 12] = [
    ("count", None, "count(x)"),
    ("sum", None, "coalesce(sum(x), 0)"),
    ("mean", None, "avg(x)"),
    ("median", None, "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)"),
    ("percentile", Some(0.9), "percentile_cont(0.9) WITHIN GROUP (ORDER BY x)"),
    ("percentile", Some(0.0), "percentile_cont(0) WITHIN GROUP (ORDER BY x)"),
    ("percentile", Some(0.333), "percentile_cont(0.333) WITHIN GROUP (ORDER BY x)"),
    ("min", None, "min(x)"),
    ("max", None, "max(x)"),
    ("variance", None, "var_samp(x)"),
    ("stddev", None, "stddev_samp(x)"),
    ("count_distinct", None, "count(DISTINCT x)"),
];

/// `a`, `b` and `x`. Few values make ties, and few rows make empty groups.
type Row = [Option<f64>; 3];

struct Sample {
    rows: Vec<Row>,
    dir: Workdir,
}

/// One number that the host gave, for the rows with these keys.
struct Answer {
    aggregate: usize,
    keys: [Option<f64>; 2],
    value: Option<f64>,
}

impl Sample {
    fn new(seed: u64) -> Self {
        let mut rng = Key::from_seed(seed).rng();
        let mut rows = vec![[Some(0.0), Some(0.0), Some(-1.25)]];
        for _ in 0..2 + rng.index(24) {
            let mut cell = |values: usize, step: f64| {
                (rng.index(6) > 0).then(|| rng.index(values) as f64 * step)
            };
            rows.push([cell(3, 1.0), cell(4, 1.0), cell(5, 7.75).map(|it| it - 9.0)]);
        }
        let line = |n: usize| {
            rows[n].iter().fold(format!("{n},{}", pay(n)), |line, it| {
                format!("{line},{}", it.map(|it| it.to_string()).unwrap_or_default())
            })
        };
        let types = BTreeSet::from_iter(AGGREGATES.map(|it| it.0));
        let policy =
            json!({"query_types": types, "columns": ["x"], "budget": 100, "group_by": true});
        let dir = Workdir::with_scenario(
            &csv("id,pay,a,b,x", rows.len(), line),
            json!({"policy": policy}),
        );
        Self { rows, dir }
    }

    fn answers(&self) -> Vec<Answer> {
        let groupings = [&[][..], &["a"], &["a", "b"]];
        let asked: Vec<_> =
            (0..AGGREGATES.len()).flat_map(|at| groupings.map(|by| (at, by))).collect();
        let query = |&(at, by): &(usize, &[&str])| json!({"query_type": AGGREGATES[at].0, "p": AGGREGATES[at].1, "column": "x", "group_by": (!by.is_empty()).then_some(by)});
        let lines: Vec<_> = asked.iter().map(query).chain([json!({"guess": 0})]).collect();
        let replies =
            json_lines(&self.dir.feed("play . --real-data --seed 1 --out run", &lines).ok().stdout);
        let read = |(&(aggregate, _), reply): (&(usize, _), &Json)| {
            assert_eq!(reply["status"], "answered", "{reply}");
            let whole = vec![json!({"key": {}, "value": reply["value"]})];
            let answer = |it: &Json| Answer {
                aggregate,
                keys: ["a", "b"].map(|name| it["key"][name].as_f64()),
                value: it["value"].as_f64(),
            };
            Vec::from_iter(reply["value"].as_array().unwrap_or(&whole).iter().map(answer))
        };
        asked.iter().zip(&replies[1..]).flat_map(read).collect()
    }

    fn model(&self, answer: &Answer) -> Option<f64> {
        let is_in = |row: &&Row| {
            answer.keys.iter().zip(*row).all(|(key, cell)| key.is_none() || key == cell)
        };
        let mut all: Vec<_> = self.rows.iter().filter(is_in).filter_map(|row| row[2]).collect();
        all.sort_by(f64::total_cmp);
        let (count, sum) = (all.len() as f64, all.iter().sum::<f64>());
        let at = |share: f64| {
            let place = share * all.len().checked_sub(1)? as f64;
            Some(
                all[place as usize] * (1.0 - place.fract())
                    + all[place.ceil() as usize] * place.fract(),
            )
        };
        let variance = (count > 1.0)
            .then(|| all.iter().map(|it| (it - sum / count).powi(2)).sum::<f64>() / (count - 1.0));
        match AGGREGATES[answer.aggregate] {
            (_, Some(share), _) => at(share),
            ("count", ..) => Some(count),
            ("sum", ..) => Some(sum),
            ("mean", ..) => (count > 0.0).then(|| sum / count),
            ("median", ..) => at(0.5),
            ("min", ..) => at(0.0),
            ("max", ..) => at(1.0),
            ("variance", ..) => variance,
            ("stddev", ..) => variance.map(f64::sqrt),
            _ => Some(all.chunk_by(|a, b| a == b).count() as f64),
        }
    }
}

fn is_same(own: Option<f64>, other: Option<f64>) -> bool {
    own.zip(other).map_or(own == other, |(a, b)| (a - b).abs() < 1e-6)
}

#[test]
fn every_aggregate_agrees_with_a_tiny_model_and_with_postgresql() {
    let (mut database, mut empty, mut all) = (Database::new("statistics"), 0, 0);
    for seed in 0..12 {
        let sample = Sample::new(seed);
        let cell = |it: &Option<f64>| it.map_or("NULL::numeric".into(), |it| it.to_string());
        let rows = Vec::from_iter(
            sample.rows.iter().map(|row| format!("({})", row.each_ref().map(cell).join(","))),
        );
        for answer in sample.answers() {
            let (name, _, sql) = AGGREGATES[answer.aggregate];
            assert!(
                is_same(answer.value, sample.model(&answer)),
                "{seed}: {name} of {:?} is {:?}",
                answer.keys,
                answer.value
            );
            (empty, all) = (empty + usize::from(answer.value.is_none()), all + 1);
            let Some(database) = &mut database else { continue };
            let [a, b] = [("a", 0), ("b", 1)].map(|(name, at)| {
                answer.keys[at].map_or("true".into(), |it| format!("{name} = {it}"))
            });
            let text = format!(
                "SELECT ({sql})::float8 FROM (VALUES {}) AS data (a, b, x) WHERE {a} AND {b}",
                rows.join(",")
            );
            assert!(
                is_same(answer.value, database.client.query_one(&text, &[]).unwrap().get(0)),
                "{text}"
            );
        }
    }
    assert!(empty > 200 && all > 1500, "{empty} of {all}");
}

#[test]
fn a_guard_in_postgresql_is_asked_for_medians_and_is_beaten_by_them() {
    let Some(database) = Database::new("medians") else { return };
    let dir = Workdir::with_scenario(
        &staff(),
        json!({"policy": policy(json!({"query_types": ["median"], "budget": 40}))}),
    );
    dir.write("guard.sql", include_str!("../../../examples/postgres/weak.sql"));
    let check = format!(
        "check . --system {} --guard guard.sql --attacker order-statistics --trials 12 --seed 1 --json --out out",
        database.url
    );
    assert_eq!(dir.run(&check).ok().json()["verdict"], "leak");
}

#[test]
fn the_views_of_a_stateless_fix_give_the_answers_of_its_policy() {
    let (types, sites) = (["count", "mean", "median"], ["O'Hara", "a\\b", "Lima"]);
    let table = csv("id,\"the \"\"site\"\"\",grade,pay", 600, |n| {
        format!("{n},{},{},{}", if n < 3 { "tiny" } else { sites[n % 3] }, n % 4, pay(n))
    });
    let site = "the \"site\"";
    let asked =
        |name: &str, by: &str| json!({"query_type": name, "column": "pay", "group_by": [by]});
    let workload =
        Vec::from_iter(types.iter().flat_map(|it| [asked(it, site), asked(it, "grade")]));
    let keys = json!({"policy": policy(json!({"query_types": types, "budget": "unlimited"})), "workload": workload});
    let dir = Workdir::with_scenario(&table, keys);
    let hardened = dir
        .run("harden . --stateless --table-name staff --seed 1 --trials 300 --out hard --json")
        .ok()
        .json();
    let choice = &hardened["choices"][0];
    assert_eq!(choice["views"], "hard/views.sql", "{hardened}");
    assert!(number(&choice["useful_work_preserved"]) > 0.8);
    assert!(
        list(&choice["lost"]).iter().all(|it| it["question"].as_str().unwrap().ends_with(site)),
        "{choice}"
    );

    let lines = [&workload[..], &[json!({"guess": 0})]].concat();
    let replies = json_lines(
        &dir.feed("play . --policy hard/policy.yaml --real-data --seed 1 --out run", &lines)
            .ok()
            .stdout,
    );
    let Some(mut database) = Database::new("views") else { return };
    let client = &mut database.client;
    client
        .batch_execute(r#"CREATE TABLE staff (id int, "the ""site""" text, grade int, pay int)"#)
        .unwrap();
    let mut copy = client.copy_in("COPY staff FROM STDIN (FORMAT csv, HEADER)").unwrap();
    std::io::Write::write_all(&mut copy, dir.read("run/defender/private/data.csv").as_bytes())
        .unwrap();
    copy.finish().unwrap();
    client.batch_execute(&dir.read("hard/views.sql")).unwrap();
    for (query, reply) in workload.iter().zip(&replies[1..]) {
        let (by, name) =
            (query["group_by"][0].as_str().unwrap(), query["query_type"].as_str().unwrap());
        let text = format!(
            r#"SELECT "{0}"::text, {name}_pay::float8 FROM "staff_by_{0}" ORDER BY 1"#,
            by.replace('"', "\"\"")
        );
        let mut viewed: Vec<(String, f64)> =
            client.query(&text, &[]).unwrap().iter().map(|it| (it.get(0), it.get(1))).collect();
        let label = |key: &Json| key.as_str().map_or(key.to_string(), String::from);
        let shown = list(&reply["value"])
            .iter()
            .filter_map(|it| Some((label(&it["key"][by]), it["value"].as_f64()?)));
        viewed.sort_by(|a, b| a.0.cmp(&b.0));
        assert_eq!(viewed, shown.collect::<Vec<_>>());
        assert!(viewed.len() >= 3);
    }
    let grant =
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC; REVOKE SELECT ON staff FROM PUBLIC";
    client.batch_execute(grant).unwrap();
    let audit = format!(
        "exposure {}?table=staff --secret pay --role public --fail-on-leak --json",
        database.url
    );
    assert!(number(&dir.run(&audit).ok().json()["answers"]) >= 14.0);
}
