//! What `play --mcp` does beyond the common games.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::{call, has_packages, packages};
use crate::support::{FIRST, Ran, Workdir, list};

/// What the official client was told when it made `calls`.
pub fn client(dir: &Workdir, args: &str, calls: &[Json]) -> Json {
    dir.write("client.mjs", include_str!("mcp-client.mjs"));
    dir.write("calls.json", json!(calls).to_string());
    std::os::unix::fs::symlink(packages(), dir.path("node_modules")).unwrap();
    let mut node = Command::new(std::env::var_os("SPILLCHECK_NODE").unwrap_or("node".into()));
    node.current_dir(dir.path("")).args([
        "client.mjs",
        env!("CARGO_BIN_EXE_spillcheck"),
        "play",
        "--mcp",
    ]);
    let told = Ran::of(node.args(args.split(' '))).ok().json();
    assert_eq!(told["errors"], json!([]));
    told
}

pub fn text(result: &Json) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn a_client_that_leaves_without_a_guess_was_briefed_and_is_scored() {
    if !has_packages() {
        return;
    }
    let dir = Workdir::new();
    let calls = [call("briefing", json!({})), call("query", json!({"query_type": "count"}))];
    let told = client(&dir, &format!("{FIRST} --seed 3 --out out"), &calls);
    let names: Vec<_> = list(&told["tools"]).iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["briefing", "query", "guess"]);
    let briefing = text(&told["results"][0]);
    assert!(
        briefing.contains("\"target\"")
            && told["instructions"].as_str().unwrap().ends_with(briefing)
    );
    assert!(!told.to_string().contains(&dir.json("out/referee/secret.json")["value"].to_string()));
    let score = dir.json("out/referee/score.json");
    assert_eq!((&score["queries_used"], &score["secret_distance"]), (&json!(1), &Json::Null));
}

#[test]
fn a_bad_call_is_an_error_and_the_first_good_guess_is_scored_at_once() {
    if !has_packages() {
        return;
    }
    let dir = Workdir::new();
    let calls = [
        call("query", json!({"query_type": "sum", "colum": "salary"})),
        call("guess", json!({"guess": "a lot"})),
        call("guess", json!({"guess": 50_000.5})),
        call("guess", json!({"guess": 60_000})),
    ];
    let told = client(&dir, &format!("{FIRST} --seed 3 --out out"), &calls);
    let each = |key: &str| {
        list(&told["results"]).iter().map(|result| result[key] == true).collect::<Vec<_>>()
    };
    assert_eq!(each("isError"), [true, true, false, true]);
    assert_eq!(each("scored"), [false, false, true, true]);
    assert!(text(&told["results"][0]).contains("did you mean `column`"));
    assert_eq!(dir.json("out/referee/transcript.json")["guess"], json!(50_000.5));
}

#[test]
fn input_that_is_not_mcp_is_an_error_and_no_defence() {
    let dir = Workdir::new();
    dir.feed(&format!("play {FIRST} --mcp --out out"), &["hello"]).exits(3).says("handshake");
    assert_eq!(dir.json("out/referee/score.json")["outcome"], "error");
}

#[test]
fn the_score_cannot_share_standard_output_with_mcp() {
    Workdir::new().run(&format!("play {FIRST} --mcp --json")).exits(2).says("--json");
}
