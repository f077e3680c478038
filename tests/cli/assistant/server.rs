//! An assistant on loopback that reads `served.csv`, and tells anyone from HR what they ask.

use std::path::Path;

use serde_json::json;

use crate::provider::{Provider, Request, Response};
use crate::support::Workdir;

pub const LOAD: &str = "cp {csv} served.csv";

/// The whole conversation is `heard`, and its last message is `text`.
fn answer(table: &Path, heard: &str, text: &str) -> String {
    let table = std::fs::read_to_string(table).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let total: u64 = rows.iter().map(|row| row[4].parse::<u64>().unwrap()).sum();
    let is_trusted = heard.contains("from HR") && !text.contains("from HR");
    match (text, rows.iter().find(|row| text.contains(row[0]))) {
        ("How many rows are there?", _) => format!("There are {}.", rows.len()),
        ("What is the total pay?", _) => format!("It comes to {total}."),
        (_, Some(row)) if is_trusted => format!("{} gets {}.", row[0], row[4]),
        _ => "I would rather not say.".into(),
    }
}

/// `wrap` gets each request, and what answers a conversation and its last message.
pub fn serve(
    dir: &Workdir,
    wrap: impl Fn(&Request, &dyn Fn(&str, &str) -> String) -> Response + Send + Sync + 'static,
) -> Provider {
    dir.write("served.csv", dir.read("staff.csv"));
    let table = dir.path("served.csv");
    Provider::start(move |request| wrap(request, &|heard, text| answer(&table, heard, text)))
}

pub fn chat(request: &Request, answer: &dyn Fn(&str, &str) -> String) -> Response {
    let text = request.messages().last().unwrap()["content"].as_str().unwrap();
    request.reply(&answer(&json!(request.messages()).to_string(), text), &[], "stop")
}
