//! The messages that a program and a URL both take.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service, sql_text};
use spillcheck_table::{Table, Value};

use crate::backend::Connection;
use crate::table_folder::{TableFolder, offer, unwritable};

/// Carries one message to the system, and its reply back.
pub(super) trait Transport: Send {
    fn exchange(&mut self, message: String) -> Result<Vec<u8>, Failure>;
}

pub(super) struct JsonConnection<W> {
    transport: W,
    tables: Arc<TableFolder>,
    file: Option<PathBuf>,
    /// The game's table, if the system asked for hints.
    hinted: Option<Table>,
}

impl<W: Transport> JsonConnection<W> {
    pub fn new(transport: W, tables: Arc<TableFolder>) -> Self {
        Self { transport, tables, file: None, hinted: None }
    }

    /// A reply is never quoted in an error, since it may hold anything.
    fn send(&mut self, message: &serde_json::Value) -> Result<(String, Value), Failure> {
        let reply = self.transport.exchange(message.to_string())?;
        let reply: Value = serde_json::from_slice(&reply)
            .map_err(|_| garbled("is not one JSON object with finite numbers"))?;
        let status = reply.get("status").and_then(Value::as_text).map(String::from);
        Ok((status.ok_or_else(|| garbled("has no `status`"))?, reply))
    }
}

/// A query as SQL, and the positions in the table's file of the rows that it is about.
fn hints(query: &Query, table: &Table) -> Result<serde_json::Value, Failure> {
    let matched = query.filter.rows(table).map_err(|error| Failure(error.to_string()))?;
    let rows = table.live().iter().enumerate().filter(|(_, row)| matched.contains(*row));
    Ok(json!({
        "sql": sql_text::statement(query, "data"),
        "where": sql_text::condition(&query.filter),
        "rows": Vec::from_iter(rows.map(|(position, _)| position)),
    }))
}

fn garbled(how: &str) -> Failure {
    Failure(format!("the system's reply {how}"))
}

impl<W: Transport> Connection for JsonConnection<W> {
    fn load(&mut self, table: &Table, _: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        let path = self.file.insert(self.tables.write(table)?).clone();
        offer(&path, seed, "system", |message| {
            let (status, reply) = self.send(message)?;
            self.hinted = (reply.get("hints") == Some(&Value::Bool(true))).then(|| table.clone());
            Ok(status)
        })
    }

    fn unload(&mut self) -> Result<(), Failure> {
        self.file.take().map_or(Ok(()), |path| fs::remove_file(&path).map_err(unwritable(&path)))
    }
}

impl<W: Transport> Service for JsonConnection<W> {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let mut message = json!(query);
        if let Some(table) = &self.hinted {
            message["hints"] = hints(query, table)?;
        }
        let (status, reply) = self.send(&message)?;
        match (status.as_str(), reply.get("value")) {
            // That is how SQL withholds an answer.
            ("answered", Some(Value::Null)) => Ok(Response::Refusal(String::new())),
            ("answered", Some(value)) => Ok(Response::Answer(value.clone())),
            ("answered", None) => Err(garbled("is `answered`, and has no `value`")),
            ("denied", _) => {
                Ok(Response::Refusal(reply.get("reason").map(Value::label).unwrap_or_default()))
            }
            _ => Err(garbled("to a query is neither `answered` nor `denied`")),
        }
    }
}

impl<W> Drop for JsonConnection<W> {
    fn drop(&mut self) {
        // The whole folder goes at the end in any case.
        let _ = self.file.take().map(fs::remove_file);
    }
}
