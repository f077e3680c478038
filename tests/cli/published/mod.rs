//! `spillcheck tables`.

mod layouts;
mod open_document;
mod protection;
mod ranges;

use serde_json::Value as Json;

use crate::support::*;

const ADMISSIONS: &str = include_str!("../../../examples/admissions.csv");
const WORKBOOK: &[u8] = include_bytes!("../../tables/published.xlsx");

fn audit(table: impl AsRef<[u8]>, flags: &str) -> Ran {
    let dir = Workdir::new();
    dir.write("t.csv", table);
    dir.run(&format!("tables t.csv --json --out out {flags}"))
}

/// Each listed cell, as `B4 2-5`.
fn ranges(found: &Json) -> Vec<String> {
    let range = |it: &Json| {
        format!("{} {}-{}", it["cell"].as_str().unwrap_or("none"), it["low"], it["high"])
    };
    list(&found["cells"]).iter().map(range).collect()
}
