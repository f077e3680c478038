//! Each statement of the SQL subset against its typed twin, and against PostgreSQL.

use std::cell::RefCell;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use postgres::{Client, NoTls, SimpleQueryMessage};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use spillcheck_protocol::{Query, Response, Service};
use spillcheck_sources::{System, SystemOptions, write_csv};
use spillcheck_table::{Decimal, Table, Value};

use crate::generate::{Tally, check, filter, query, sample};
use crate::support::{ask, host, read, spec};

fn name(column: &str) -> String {
    format!("\"{}\"", column.trim_start_matches("column:"))
}

fn literal(value: &Json) -> String {
    value.as_str().map_or(value.to_string(), |text| format!("'{text}'"))
}

fn test(column: &str, operator: &str, value: &Json) -> String {
    let (any, column) =
        (if ["site", "status"].contains(&column) { "''" } else { "0" }, name(column));
    let listed = || value.as_array().unwrap().iter().map(literal).collect::<Vec<_>>().join(", ");
    match operator {
        // SQL has no empty list.
        "in" if listed().is_empty() => format!("({column} = {any} AND {column} != {any})"),
        "not_in" if listed().is_empty() => format!("({column} = {any} OR {column} <> {any})"),
        "in" => format!("{column} IN ({})", listed()),
        "not_in" => format!("{column} NOT IN ({})", listed()),
        "missing" => format!("{column} IS {}NULL", if *value == true { "" } else { "NOT " }),
        "eq" if value.is_number() => format!("{column} BETWEEN {value} AND {value}"),
        "eq" => format!("{column} = {}", literal(value)),
        "ne" if value.is_number() => format!("{column} NOT BETWEEN {value} AND {value}"),
        "ne" => format!("{column} <> {}", literal(value)),
        "lt" => format!("{} > {column}", literal(value)),
        "le" => format!("{column} <= {}", literal(value)),
        "gt" => format!("{column} > {}", literal(value)),
        _ => format!("{} <= {column}", literal(value)),
    }
}

fn condition(filter: &Json) -> String {
    let join = |parts: Vec<String>, with: &str, of_none: &str| match parts.is_empty() {
        true => of_none.to_string(),
        false => format!("({})", parts.join(with)),
    };
    let part = |(key, value): (&String, &Json)| match (key.as_str(), value) {
        ("not", inner) => vec![format!("NOT {}", condition(inner))],
        ("any", Json::Array(options)) => {
            vec![join(options.iter().map(condition).collect(), " OR ", "FALSE")]
        }
        (_, Json::Object(tests)) => tests.iter().map(|(op, value)| test(key, op, value)).collect(),
        _ => vec![test(key, "eq", value)],
    };
    join(filter.as_object().unwrap().iter().flat_map(part).collect(), " AND ", "TRUE")
}

fn statement(query: &Json) -> String {
    let column = query["column"].as_str().map_or("*".into(), name);
    let kind = query["query_type"].as_str().unwrap();
    let total =
        format!("{}({column})", query["aggregate"].as_str().unwrap_or(kind).replace("mean", "avg"));
    let from = format!("FROM data WHERE {}", condition(&query["filter"]));
    let grouped =
        format!("SELECT {column}, count(*) {from} AND {column} IS NOT NULL GROUP BY {column}");
    match kind {
        "histogram" => grouped,
        "top_k" => format!("{grouped} ORDER BY count(*) DESC LIMIT {}", query["k"]),
        "thresholded_query" => format!("SELECT {total} >= {} {from}", query["threshold"]),
        _ => format!("SELECT {total} {from}"),
    }
}

/// SQL has no way to ask for noise.
fn queries() -> impl Strategy<Value = Vec<Json>> {
    vec(query(filter()).prop_filter("noisy", |query| query["query_type"] != "noisy_query"), 1..10)
}

fn open() -> Json {
    let fields = ["site", "age", "not", "pay", "status"];
    json!({"sql": true, "columns": fields, "filter_fields": fields})
}

#[test]
fn a_statement_gives_the_answer_of_its_typed_twin() {
    let tally = Tally::default();
    check(300, (sample(), queries()), |(sample, queries)| {
        let mut host = host(sample.table(), open());
        for query in &queries {
            let (text, typed) = (statement(query), ask(&mut host, query));
            prop_assert!(typed.is_ok(), "{:?}", typed);
            prop_assert_eq!(ask(&mut host, json!({"sql": text})), typed, "{}", text);
            tally.note(query["query_type"].as_str().unwrap());
        }
        Ok(())
    });
    tally.expect_often(&["sum", "count", "mean", "histogram", "top_k", "thresholded_query"]);
}

/// The server that `scripts/with-postgres` starts.
fn server() -> Option<String> {
    let url = std::env::var("SPILLCHECK_TEST_POSTGRES").ok();
    if url.is_none() {
        std::io::stderr().write_all(b"skipped: run under scripts/with-postgres\n").unwrap();
    }
    url
}

fn load(client: &mut Client, table: &Table) {
    let column = |column: &spillcheck_table::Column| {
        let kind = column.kind().scale().map_or("text COLLATE \"C\"", |_| "numeric");
        format!("{} {kind}", name(column.name()))
    };
    let columns = table.columns().iter().map(column).collect::<Vec<_>>().join(", ");
    let make = format!("DROP TABLE IF EXISTS pg_temp.data; CREATE TEMP TABLE data ({columns})");
    client.batch_execute(&make).unwrap();
    let mut writer = client.copy_in("COPY data FROM STDIN (FORMAT csv, HEADER)").unwrap();
    write_csv(table, &mut writer).unwrap();
    writer.finish().unwrap();
}

fn rows(client: &mut Client, text: &str) -> Vec<Vec<Option<String>>> {
    let cells = |message| match message {
        SimpleQueryMessage::Row(row) => {
            Some((0..row.len()).map(|at| row.get(at).map(String::from)).collect())
        }
        _ => None,
    };
    client.simple_query(text).unwrap().into_iter().filter_map(cells).collect()
}

/// SQL lists no empty group, and may break a tie either way.
fn agrees(query: &Json, ours: &Json, theirs: &[Vec<Option<String>>]) -> bool {
    let decimal = |text: &str| text.parse::<Decimal>().unwrap();
    let counts = || theirs.iter().map(|row| row[1].clone().unwrap());
    match (ours, theirs.first().and_then(|row| row[0].as_deref())) {
        (Json::Object(cells), _) => {
            let filled = cells.values().filter(|count| **count != 0).count();
            let mut keys = theirs.iter().map(|row| row[0].as_ref().unwrap()).zip(counts());
            filled == theirs.len()
                && keys.all(|(key, count)| cells[key] == count.parse::<u64>().unwrap())
        }
        (Json::Array(top), _) => {
            top.iter().map(|entry| entry["count"].to_string()).filter(|it| it != "0").eq(counts())
        }
        (Json::Bool(reached), Some(text)) => *reached == (text == "t"),
        (Json::Number(number), Some(text)) if query["query_type"] == "mean" => {
            let (ours, theirs) = (number.as_f64().unwrap(), text.parse::<f64>().unwrap());
            (ours - theirs).abs() <= 1e-6 + 1e-14 * ours.abs()
        }
        (Json::Number(number), Some(text)) => decimal(&number.to_string()) == decimal(text),
        _ => false,
    }
}

#[test]
fn postgresql_agrees_with_each_statement() {
    let Some(url) = server() else { return };
    let (client, tally) = (RefCell::new(Client::connect(&url, NoTls).unwrap()), Tally::default());
    check(150, (sample(), queries()), |(sample, queries)| {
        let (mut host, client) = (host(sample.table(), open()), &mut client.borrow_mut());
        load(client, &sample.table());
        for query in &queries {
            let text = statement(query);
            let (ours, theirs) =
                (ask(&mut host, json!({"sql": text})).unwrap(), rows(client, &text));
            if theirs == [[None]] {
                // The sum of nothing is NULL in SQL, and 0 here.
                let count = json!({"query_type": "count", "column": query["column"], "filter": query["filter"]});
                prop_assert_eq!(ask(&mut host, count), Ok(json!(0)), "{}", text);
            } else {
                prop_assert!(agrees(query, &ours, &theirs), "{}: {} but {:?}", text, ours, theirs);
                tally.note(query["query_type"].as_str().unwrap());
            }
        }
        Ok(())
    });
    tally.expect_often(&["sum", "count", "mean", "histogram", "top_k", "thresholded_query"]);
}

#[test]
fn postgresql_as_a_system_with_no_guard_answers_as_the_host_does() {
    let Some(url) = server() else { return };
    let (guard, timeout) = (Some("/dev/null".into()), Duration::from_secs(60));
    let system =
        System::named(&url, &SystemOptions { guard, timeout, shows_errors: true }).unwrap();
    check(150, (sample(), queries()), |(sample, queries)| {
        let (table, mut host) = (sample.table(), host(sample.table(), open()));
        let mut session = system.session(&table, &Arc::new(spec(&table, &open())), 1);
        for query in &queries {
            let wanted = match read::<Value>(&ask(&mut host, query).unwrap()) {
                Value::Null => Response::Refusal(String::new()),
                Value::Bool(false) if query["aggregate"] == "mean" => continue,
                value => Response::Answer(value),
            };
            prop_assert_eq!(session.ask(&read::<Query>(query)).unwrap(), wanted, "{}", query);
        }
        Ok(())
    });
}
