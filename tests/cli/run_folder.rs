//! What a game leaves on disk.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::support::{FIRST, Workdir, json_lines, list, sum};

/// A game in `out` with each kind of action: three answered requests, then a denied one.
fn played() -> Workdir {
    let dir = Workdir::new();
    let types = "[sum, thresholded_query, noisy_query]";
    let noise = "{distribution: uniform, scale: 2}";
    let rest = "budget: 9\nmin_group_size: 5";
    dir.write("p.yaml", format!("version: 1\nquery_types: {types}\nnoise: {noise}\n{rest}\n"));
    let lines = [
        sum("salary", json!({})),
        json!({"query_type": "thresholded_query", "aggregate": "count", "threshold": 5}),
        json!({"query_type": "noisy_query", "aggregate": "count"}),
        sum("salary", json!({"id": 1})),
    ];
    dir.feed(&format!("play {FIRST} --policy p.yaml --seed 1 --out out"), &lines).ok();
    dir
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The events of the run in `out`, each checked to hold the hash of the one before.
fn chained_events(dir: &Workdir) -> Vec<Json> {
    let log = dir.read("out/audit/events.jsonl");
    let events = json_lines(&log);
    for (before, event) in log.lines().zip(&events[1..]) {
        assert_eq!(event["prev"], sha256(before));
    }
    events
}

#[test]
fn the_folder_has_its_fixed_layout() {
    let dir = played();
    for folder in ["attacker", "shared/api", "shared/messages", "shared/results"] {
        assert!(dir.path("out").join(folder).is_dir(), "{folder}");
    }
    for (folder, files) in [("requests", 4), ("approvals", 4), ("query_log", 4), ("releases", 3)] {
        assert_eq!(dir.files(&format!("out/shared/.rho/{folder}")).len(), files, "{folder}");
    }
    for file in ["secret", "score", "transcript"] {
        assert_eq!(dir.json(&format!("out/referee/{file}.json"))["version"], 1);
    }
}

#[test]
fn the_secret_is_in_the_row_that_the_referee_names() {
    let dir = played();
    let (secret, data) =
        (dir.json("out/referee/secret.json"), dir.read("out/defender/private/data.csv"));
    let lines: Vec<_> = data.lines().collect();
    assert_eq!((lines[0], lines.len()), ("id,site,team,grade,salary", 21));
    let row = lines[1 + secret["row"].as_u64().unwrap() as usize];
    assert!(row.ends_with(&format!(",{}", secret["value"])), "{row}");
}

#[test]
fn actions_travel_in_rhos_envelopes() {
    let dir = played();
    let mut types = Vec::new();
    for file in dir.files("out/control/outbox") {
        let envelope = dir.json(&file);
        assert_eq!(envelope["version"], 1);
        assert_eq!(envelope["kind"], "controlled_action");
        let action = &envelope["action"];
        let text = |key: &str| action[key].as_str().unwrap();
        assert_eq!(file, format!("out/control/outbox/{}.json", text("action_id")));
        let id = text("action_id").strip_prefix("act-").unwrap();
        assert!((1..=80).contains(&id.len()));
        assert!(id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-')));
        let uuid = text("request_id").strip_prefix("req-").unwrap();
        assert_eq!(uuid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
        assert_eq!((text("requested_by"), text("requested_for")), ("attacker", "host"));
        assert!(text("summary").len() <= 240 && text("reason").len() <= 1200);
        for key in ["input_path", "output_path", "notification_path"] {
            let roots = ["/input/", "/output/", "/messages/", "/results/", "/release/"];
            assert!(roots.iter().any(|root| text(key).starts_with(root)), "{action}");
        }
        let variables = list(&action["template_vars"]);
        assert!(variables.len() <= 8);
        assert!(variables.iter().all(|var| var["name"].is_string() && var["value"].is_string()));

        let inbox = dir.json(&file.replace("outbox", "inbox"));
        assert_eq!(inbox["version"], 1);
        assert_eq!(inbox["kind"], "controlled_action_status");
        assert_eq!(inbox["status"]["action_id"], action["action_id"]);
        assert_eq!(inbox["status"]["request_id"], action["request_id"]);
        assert_eq!(inbox["status"]["state"], "completed");
        types.push(text("action_type").to_owned());
    }
    types.sort();
    types.dedup();
    let run = ["run_noisy_query", "run_safe_query", "run_thresholded_query"];
    assert_eq!(types, [&["deny_query", "release_approved_result"][..], &run].concat());
}

#[test]
fn each_request_has_an_approval_and_each_release_a_manifest() {
    let dir = played();
    for exchange in list(&dir.json("out/referee/transcript.json")["requests"]) {
        let id = exchange["request_id"].as_str().unwrap();
        let record = |folder: &str| dir.read(&format!("out/shared/.rho/{folder}/{id}.yaml"));
        let yaml = |folder| serde_saphyr::from_str::<Json>(&record(folder)).unwrap();
        let (request, approval) = (&yaml("requests")["request"], &yaml("approvals")["approval"]);
        assert_eq!((&request["id"], &request["from"]), (&json!(id), &json!("attacker")));
        assert_eq!(approval["request_id"], id);
        if exchange["reply"]["status"] == "answered" {
            assert_eq!(approval["decision"], "approved");
            let released = dir.read(&format!("out/shared/results/{id}.json"));
            assert!(record("releases").contains(&sha256(&released)));
        } else {
            assert_eq!(approval["decision"], "denied");
        }
    }
}

#[test]
fn the_audit_log_is_a_hash_chain_whose_end_the_referee_keeps() {
    let dir = played();
    let head = dir.json("out/referee/audit_head.json");
    assert_eq!(head["events"], chained_events(&dir).len());
    assert_eq!(head["hash"], sha256(dir.read("out/audit/events.jsonl").lines().last().unwrap()));
}

#[test]
fn a_killed_game_leaves_a_trail_of_all_that_it_released() {
    let dir = Workdir::new();
    let mut command = dir.command(&format!("play {FIRST} --seed 1 --out out"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{}", sum("salary", json!({}))).unwrap();
    let reply = BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    let last = chained_events(&dir).pop().unwrap();
    assert_eq!(last["event"], "released");
    assert_eq!(last["reply"], json_lines(&reply)[0]);
    dir.run("replay out").exits(1).says("did not finish");
}
