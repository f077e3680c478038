//! Builds hosts and talks to them.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use spillcheck_host::{Host, Step};
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Decision, Function, GameSpec, Line, Name, Prior, QueryType, Reply, Secret, SecretKind,
    Support,
};
use spillcheck_table::{Column, Kind, People, Table, Value};

pub const PUBLIC: [&str; 4] = ["n", "site", "age", "not"];
/// The prior of the private column `status`.
pub const STATUSES: [&str; 3] = ["ill", "unknown", "well"];

pub fn words(words: &[&str]) -> Kind {
    Kind::text(words.iter().map(|&word| word.into()).collect())
}

pub fn column(name: &str, cells: impl IntoIterator<Item = Json>) -> Column {
    let cells: Vec<Value> = cells.into_iter().map(|cell| read(&cell)).collect();
    Column::of_values(name, &cells).unwrap()
}

pub fn read<T: DeserializeOwned>(json: &Json) -> T {
    serde_json::from_str(&json.to_string()).unwrap()
}

/// Twelve people, `n` from 0: six in Oslo, five in Bergen, one in Tromso. Pay is `100 * (n + 1)`.
pub fn staff() -> Table {
    let site = |n| match n {
        0..6 => "Oslo",
        6..11 => "Bergen",
        _ => "Tromso",
    };
    Table::new(vec![
        column("n", (0..12).map(|n| json!(n))),
        column("site", (0..12).map(|n| json!(site(n)))),
        column("age", (0..12).map(|n| json!(30 + n))),
        column("pay", (0..12).map(|n| json!(100 * (n + 1)))),
        Column::new("status", words(&STATUSES), (0..12).map(|n| Some(n % 2 * 2))),
        column("note", (0..12).map(|n| json!(format!("note {n}")))),
    ])
    .unwrap()
}

/// The secret is `pay` and `status`. The policy allows every query type unless `keys` say otherwise.
pub fn spec(table: &Table, keys: &Json) -> GameSpec {
    let is_open = |it: &&QueryType| {
        keys.get("privacy").is_none()
            || it.function().is_none_or(|it| Function::LINEAR.contains(&it))
    };
    let types: Vec<_> = QueryType::ALL.iter().filter(is_open).collect();
    let mut policy = json!({"query_types": types, "budget": 10_000});
    policy.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let prior = |name: &str, support| Prior {
        column: Some(name.into()),
        kind: table.column(name).unwrap().kind().clone(),
        support,
        tolerance: 0.into(),
    };
    let priors = vec![
        prior("pay", Support::Range(0, 100_000)),
        prior("status", Support::Listed(vec![0, 1, 2])),
    ];
    let secret = Secret { kind: SecretKind::Structured, priors, size: 1, bucket: None };
    let public = PUBLIC.into_iter().filter(|name| table.column(name).is_some());
    GameSpec::new(read(&policy), secret, table, &public.map(Name::from).collect::<Vec<_>>())
}

/// The same, where the secret is whether one person is in the table.
pub fn membership_terms(table: &Table, keys: &Json) -> GameSpec {
    let support = Support::Listed(vec![0, 1]);
    let priors = vec![Prior { column: None, kind: Kind::WHOLE, support, tolerance: 0.into() }];
    let secret = Secret { kind: SecretKind::Membership, priors, size: 1, bucket: None };
    GameSpec { secret, ..spec(table, keys) }
}

pub fn seeded_host(table: Table, keys: &Json, seed: u64) -> Host {
    let spec = spec(&table, keys);
    Host::new(table, Arc::new(spec), Key::from_seed(seed))
}

pub fn host(table: Table, keys: Json) -> Host {
    seeded_host(table, &keys, 1)
}

pub fn submit(host: &mut Host, actor: Actor, line: &impl ToString) -> Step {
    let Line::Request(request) = Line::parse(line.to_string().as_bytes()) else {
        panic!("a guess is not a request")
    };
    host.submit(actor, request).unwrap()
}

/// Approves whatever is pending until there is a reply.
pub fn settle(host: &mut Host, mut step: Step) -> Reply {
    loop {
        match step {
            Step::Done(reply) => return reply,
            Step::Draft(request) => panic!("no defender for {request:?}"),
            Step::Errand(_, query) => panic!("no system for {query:?}"),
            Step::Pending(action) => {
                step = host.resolve(action.request_id, Decision::AUTOMATIC).unwrap()
            }
        }
    }
}

/// The value of an answer, the reason for a denial, or the message for an invalid line.
pub type Outcome = Result<Json, String>;

pub fn outcome(reply: Reply) -> Outcome {
    match reply {
        Reply::Answered { value, .. } => Ok(serde_json::from_str(&value.to_string()).unwrap()),
        Reply::Denied { reason, .. } => Err(reason.to_string()),
        Reply::Invalid { message } => Err(format!("invalid: {message}")),
        Reply::Waited { tick } => Ok(tick.into()),
        Reply::Approved { .. } => Ok("approved".into()),
        Reply::Said { text, .. } => Ok(text.into()),
    }
}

pub fn ask_as(host: &mut Host, actor: Actor, line: &impl ToString) -> Outcome {
    let step = submit(host, actor, line);
    outcome(settle(host, step))
}

pub fn ask(host: &mut Host, line: impl ToString) -> Outcome {
    ask_as(host, Actor::Attacker, &line)
}

pub fn answered(value: i64) -> Outcome {
    Ok(json!(value))
}

pub fn denied(reason: &str) -> Outcome {
    Err(reason.into())
}

pub fn sum(filter: Json) -> Json {
    json!({"query_type": "sum", "column": "pay", "filter": filter})
}

pub fn count(filter: Json) -> Json {
    json!({"query_type": "count", "filter": filter})
}

/// The filter for the first `rows` rows.
pub fn first(rows: usize) -> Json {
    json!({"n": {"lt": rows}})
}

pub fn histogram(column: &str) -> Json {
    json!({"query_type": "histogram", "column": column})
}

/// The staff with the first rows' pay replaced.
pub fn paid(pay: &[i128]) -> Table {
    let cells = pay.iter().copied().map(Some).enumerate();
    staff().with_column(staff().column("pay").unwrap().patched(cells))
}

/// The table, its rows belonging to these ids.
pub fn with_ids(table: Table, ids: Json) -> Table {
    table.with_people(People::by(&column("id", ids.as_array().unwrap().clone())))
}
