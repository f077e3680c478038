//! Times filtered sums through the host, on one thread. `benches/sums.py` runs it beside DuckDB.
//!
//! Usage: `sums ROWS SEED FOLDER`. Writes the seeded table to `FOLDER/table.csv`, and prints the
//! rates, and each query as SQL with its answer, as JSON. CPU time is read from Linux's `/proc`.

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use spillcheck_host::{Host, Step};
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Actor, Decision, GameSpec, Name, Prior, Query, Reply, Request, Secret, SecretKind, Support,
};
use spillcheck_table::{Column, Kind, Table, Value};

type Fallible<T> = Result<T, Box<dyn Error>>;

const QUERIES: usize = 500;
/// Each rate is taken over at least this much CPU time, since the clock moves in ticks.
const SECONDS: f64 = 1.0;
/// Far more than a processor's caches hold.
const MEMORY_BYTES: usize = 512 << 20;

/// A column's name, its lowest and highest value, and the bytes that a cell is stored in.
type Field = (&'static str, u64, u64, usize);

const PUBLIC: [Field; 5] = [
    ("site", 1, 6, 1),
    ("grade", 1, 8, 1),
    ("age", 18, 70, 1),
    ("hired", 1990, 2025, 2),
    ("postcode", 10_000, 99_999, 4),
];
const SALARY: Field = ("salary", 30_000, 200_000, 4);

struct Case {
    query: Query,
    sql: String,
    /// The size of the columns that it names.
    bytes_per_row: usize,
}

fn draw(rng: &mut Rng, low: u64, high: u64) -> u64 {
    low + rng.word() % (high - low + 1)
}

fn table(rows: usize, rng: &mut Rng) -> Fallible<Table> {
    let column = |(name, low, high, _): Field| {
        Column::new(name, Kind::WHOLE, (0..rows).map(|_| Some(draw(rng, low, high).into())))
    };
    let columns = PUBLIC.into_iter().chain([SALARY]).map(column).collect();
    Ok(Table::new(columns).ok_or("the columns make no table")?)
}

fn write_csv(table: &Table, path: &Path) -> Fallible<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{}", table.names().collect::<Vec<_>>().join(","))?;
    for row in 0..table.height() {
        let cells = table.columns().iter().map(|column| column.value(row).to_string());
        writeln!(file, "{}", cells.collect::<Vec<_>>().join(","))?;
    }
    Ok(file.flush()?)
}

/// One condition on a column, as a filter and as SQL.
fn condition((name, low, high, _): Field, rng: &mut Rng) -> (Json, String) {
    let (a, b) = (draw(rng, low, high), draw(rng, low, high));
    let (from, to) = (a.min(b), a.max(b));
    match draw(rng, 0, 5) {
        0 => (json!({"eq": a}), format!("{name} = {a}")),
        1 => (json!({"ne": a}), format!("{name} <> {a}")),
        2 => (json!({"lt": a}), format!("{name} < {a}")),
        3 => (json!({"ge": a}), format!("{name} >= {a}")),
        4 => (json!({"in": [a, b]}), format!("{name} IN ({a}, {b})")),
        _ => (json!({"ge": from, "le": to}), format!("{name} BETWEEN {from} AND {to}")),
    }
}

/// A sum under conditions on one to three columns.
fn case(rng: &mut Rng) -> Fallible<Case> {
    let mut unused = PUBLIC.to_vec();
    let (mut filter, mut clauses, mut bytes_per_row) = (json!({}), Vec::new(), SALARY.3);
    for _ in 0..draw(rng, 1, 3) {
        let field = unused.swap_remove(rng.word() as usize % unused.len());
        let (test, clause) = condition(field, rng);
        filter[field.0] = test;
        clauses.push(clause);
        bytes_per_row += field.3;
    }
    let query = json!({"query_type": "sum", "column": SALARY.0, "filter": filter});
    let sql = format!("SELECT sum({}) FROM staff WHERE {}", SALARY.0, clauses.join(" AND "));
    Ok(Case { query: serde_json::from_str(&query.to_string())?, sql, bytes_per_row })
}

/// No defences, since the peer has none.
fn spec(table: &Table) -> Fallible<GameSpec> {
    let policy = json!({"query_types": ["sum"], "budget": QUERIES});
    let prior = Prior {
        column: Some(SALARY.0.into()),
        kind: Kind::WHOLE,
        support: Support::Range(SALARY.1.into(), SALARY.2.into()),
        tolerance: 0.into(),
    };
    let secret =
        Secret { kind: SecretKind::Structured, priors: vec![prior], size: 1, bucket: None };
    let public = PUBLIC.map(|field| Name::from(field.0));
    Ok(GameSpec::new(serde_json::from_str(&policy.to_string())?, secret, table, &public))
}

fn ask(host: &mut Host, query: &Query) -> Fallible<Value> {
    let mut step = host.submit(Actor::Attacker, Request::Query(query.clone()))?;
    loop {
        step = match step {
            Step::Pending(action) => host.resolve(action.request_id, Decision::AUTOMATIC)?,
            Step::Done(Reply::Answered { value, .. }) => return Ok(value),
            other => return Err(format!("the host gave no answer: {other:?}").into()),
        };
    }
}

fn cpu_seconds() -> Fallible<f64> {
    const CLOCK: &str = "/proc/thread-self/schedstat";
    let text = fs::read_to_string(CLOCK).map_err(|error| format!("{CLOCK}: {error}"))?;
    Ok(text.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

/// Runs of `work` for each CPU second.
fn rate(mut work: impl FnMut() -> Fallible<()>) -> Fallible<f64> {
    let (start, mut runs) = (cpu_seconds()?, 0_u32);
    loop {
        // Doubling keeps the cost of reading the clock out of the figure.
        let batch = runs.max(1);
        (0..batch).try_for_each(|_| work())?;
        runs += batch;
        let spent = cpu_seconds()? - start;
        if spent >= SECONDS {
            return Ok(f64::from(runs) / spent);
        }
    }
}

/// Bytes for each CPU second of a plain sum over a buffer of this size.
fn bandwidth(bytes: usize) -> Fallible<f64> {
    let words: Vec<u64> = (0..bytes as u64 / 8).collect();
    let passes = rate(|| {
        black_box(black_box(&words).iter().copied().fold(0, u64::wrapping_add));
        Ok(())
    })?;
    Ok(passes * bytes as f64)
}

fn main() -> Fallible<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [rows, seed, folder] = arguments.as_slice() else {
        return Err("usage: sums ROWS SEED FOLDER".into());
    };
    let (rows, key) = (rows.parse()?, Key::from_seed(seed.parse()?));
    let table = table(rows, &mut key.derive("table").rng())?;
    write_csv(&table, &Path::new(folder).join("table.csv"))?;
    let mut rng = key.derive("queries").rng();
    let cases: Vec<_> = (0..QUERIES).map(|_| case(&mut rng)).collect::<Fallible<_>>()?;
    let spec = Arc::new(spec(&table)?);

    // Every round has a new host, so nothing is remembered from the last.
    let mut answers = Vec::new();
    let rounds = rate(|| {
        let mut host = Host::new(table.clone(), spec.clone(), key);
        answers = cases.iter().map(|case| ask(&mut host, &case.query)).collect::<Fallible<_>>()?;
        Ok(())
    })?;

    let table_bytes = rows * PUBLIC.iter().chain([&SALARY]).map(|field| field.3).sum::<usize>();
    let named_bytes = rows * cases.iter().map(|case| case.bytes_per_row).sum::<usize>();
    let report = json!({
        "queries_per_second": rounds * QUERIES as f64,
        "scan_bytes_per_second": rounds * named_bytes as f64,
        "table_bytes": table_bytes,
        "table_sized_bytes_per_second": bandwidth(table_bytes)?,
        "memory_bytes": MEMORY_BYTES,
        "memory_bytes_per_second": bandwidth(MEMORY_BYTES)?,
        "sql": cases.iter().map(|case| &case.sql).collect::<Vec<_>>(),
        "answers": answers,
    });
    println!("{report}");
    Ok(())
}
