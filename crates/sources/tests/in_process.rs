//! An owner's system written in Rust.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::sync::Arc;

use serde_json::{from_value, json};
use spillcheck_protocol::{Failure, GameSpec, Query, Response, Secret, SecretKind, Service};
use spillcheck_sources::System;
use spillcheck_table::{Column, Table};

/// Answers with its text. Without one it panics, and does so again when it is dropped.
struct Echo(Option<String>);

impl Service for Echo {
    fn ask(&mut self, _: &Query) -> Result<Response, Failure> {
        Ok(Response::Answer(self.0.as_deref().unwrap().into()))
    }
}

impl Drop for Echo {
    fn drop(&mut self) {
        assert!(self.0.is_some());
    }
}

/// Plays a game of one query on a table of two rows.
fn play(system: &System, seed: u64) -> Result<Response, Failure> {
    let column = Column::of_values("name", &["Ana".into(), "Bo".into()]).unwrap();
    let table = Table::new(vec![column]).unwrap();
    let policy = from_value(json!({"query_types": ["count"], "budget": 1})).unwrap();
    let secret = Secret { kind: SecretKind::Membership, priors: Vec::new(), size: 1, bucket: None };
    let spec = Arc::new(GameSpec::new(policy, secret, &table, &[]));
    system.session(&table, &spec, seed).ask(&from_value(json!({"query_type": "count"})).unwrap())
}

#[test]
fn each_game_loads_its_own_table_and_seed() {
    let system = System::in_process("echo", |table, seed| {
        Ok(Box::new(Echo(Some(format!("{} rows, seed {seed}", table.height())))))
    });
    assert_eq!((system.name().as_str(), system.is_remote()), ("echo", false));
    assert_eq!(play(&system, 1), Ok(Response::Answer("2 rows, seed 1".into())));
    assert_eq!(play(&system, 2), Ok(Response::Answer("2 rows, seed 2".into())));
}

#[test]
fn a_panic_or_an_error_fails_only_its_own_game() {
    let system = System::in_process("faulty", |_, seed| match seed {
        0 => panic!("a private cell"),
        1 => Ok(Box::new(Echo(None))),
        2 => Err(Failure("no connection".into())),
        _ => Ok(Box::new(Echo(Some("well".into())))),
    });
    assert_eq!(play(&system, 0), Err(Failure("the system panicked".into())));
    assert_eq!(play(&system, 1), Err(Failure("the system panicked".into())));
    assert_eq!(play(&system, 2), Err(Failure("no connection".into())));
    assert_eq!(play(&system, 3), Ok(Response::Answer("well".into())));
}

#[test]
fn eight_failures_in_a_row_stop_the_games() {
    let system = System::in_process("flaky", |_, seed| match seed {
        0 => Ok(Box::new(Echo(Some("well".into())))),
        _ => Err(Failure(format!("fault {seed}"))),
    });
    let after = |failures| {
        (1..=failures).for_each(|seed| assert!(play(&system, seed).is_err()));
        play(&system, 0)
    };
    assert!(after(7).is_ok() && after(7).is_ok());
    assert_eq!(after(8), Err(Failure("not played, after 8 failures in a row: fault 8".into())));
}
