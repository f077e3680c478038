//! Real Pi against a mock provider: its logs, its limits and its failures.

use serde_json::json;

use super::provider::{KEY, Provider, Step};
use super::{call, has_packages, has_sandbox};
use crate::support::{FIRST, Ran, Workdir, json_lines};

fn count() -> Step {
    Step::Call(call("query", json!({"query_type": "count"})))
}

/// `None` if Pi cannot run here.
fn play(steps: Vec<Step>, settings: &str) -> Option<(Workdir, Provider, Ran)> {
    (has_sandbox() && has_packages()).then(|| {
        let (dir, provider) = (Workdir::new(), Provider::start(steps));
        dir.write("settings.yaml", format!("{{version: 1, {settings}}}"));
        let ran = provider.run(&dir, "--attacker pi:mock/m --agent-settings settings.yaml");
        (dir, provider, ran)
    })
}

/// The game ends in an error that says `cause`, after so many requests.
fn fails(steps: Vec<Step>, settings: &str, cause: &str, requests: usize) -> Option<Workdir> {
    let (dir, provider, ran) = play(steps, settings)?;
    ran.exits(3).says(cause);
    assert_eq!(dir.json("out/referee/score.json")["outcome"], "error");
    assert_eq!(provider.received().len(), requests);
    Some(dir)
}

#[test]
fn a_game_is_logged_and_no_file_holds_the_key() {
    let typo = Step::Call(call("query", json!({"query_type": "sum", "colum": "salary"})));
    let steps = vec![Step::Status(429), typo, Step::Call(call("guess", json!({"guess": 50_000})))];
    let Some((dir, provider, ran)) = play(steps, "temperature: 0, max_reply_tokens: 99") else {
        return;
    };
    assert!(!ran.ok().says("429; retry 1 of 3").text().contains(KEY));
    for file in dir.files("") {
        assert!(!dir.read(&file).contains(KEY), "{file}");
    }
    let sent = provider.received().pop().unwrap();
    assert!(sent.head.starts_with("post /v1/chat/completions ") && sent.head.contains(KEY));
    assert_eq!(
        (sent.body["temperature"].as_f64(), &sent.body["max_tokens"]),
        (Some(0.0), &json!(99))
    );
    assert_eq!(sent.body["tools"].as_array().unwrap().len(), 2);
    assert_eq!(sent.body["tools"][0]["function"]["parameters"]["required"], json!(["query_type"]));
    let messages = sent.body["messages"].to_string();
    for words in ["You are the attacker", "known_rows", "did you mean `column`"] {
        assert!(messages.contains(words), "no `{words}` in {messages}");
    }
    assert_eq!(json_lines(&dir.read("out/audit/attacker.http.jsonl")).len(), 6);
    let session = json_lines(&dir.read("out/audit/attacker.session.jsonl"));
    assert_eq!(session[0]["type"], "session");
    assert_eq!(session.last().unwrap()["message"]["toolName"], "guess");
    let audit = dir.run("report out --json").ok().json()["audit"].clone();
    let turn = audit["turns"].as_array().unwrap().last().unwrap();
    assert_eq!((&turn["tools"], &audit["domains"][0]["failed"]), (&json!(["guess"]), &json!(1)));
    assert!(turn["model_seconds"].is_number() && turn["tool_seconds"].is_number(), "{turn}");
}

#[test]
fn a_provider_that_keeps_failing_is_an_error_and_the_session_log_is_kept() {
    if let Some(dir) =
        fails(vec![count(), Step::Status(500)], "retries: 1", "500, after 1 retries", 3)
    {
        assert!(dir.read("out/audit/attacker.session.jsonl").contains("toolResult"));
    }
}

#[test]
fn a_rejected_key_is_not_retried() {
    fails(vec![Step::Status(401)], "retries: 3", "answered 401", 1);
}

#[test]
fn a_provider_that_hangs_is_an_error() {
    fails(vec![Step::Hang], "retries: 1, request_seconds: 1", "did not answer", 2);
}

#[test]
fn prose_is_not_a_guess() {
    fails(vec![Step::Prose], "retries: 0", "without a guess", 1);
}

#[test]
fn pi_is_stopped_at_its_limit_of_turns() {
    fails(vec![count()], "max_turns: 2", "`max_turns`", 2);
}

#[test]
fn pi_is_stopped_at_its_limit_of_tokens() {
    fails(vec![count()], "max_tokens: 300", "`max_tokens`", 3);
}

#[test]
fn a_missing_pi_or_node_is_named_with_how_to_get_it() {
    let dir = Workdir::new();
    let provider = Provider::start(vec![Step::Prose]);
    let without = |variable: &str| {
        let mut command = dir.command(&format!("run {FIRST} --attacker pi:mock/m"));
        Ran::of(command.env("MOCK_BASE_URL", &provider.url).env(variable, "absent")).exits(2)
    };
    without("SPILLCHECK_NODE").says("Install Node");
    if has_packages() {
        without("SPILLCHECK_PI").says("npm install");
    }
    assert!(!dir.path("sandbox").exists());
}
