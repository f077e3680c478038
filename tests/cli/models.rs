//! Models as attacker and defender, against a mock provider.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::provider::*;
use crate::support::*;

/// Plays a game that the model wins with two queries and a guess, and returns what it was sent.
#[track_caller]
fn won(model: &str, settings: Json) -> (Workdir, Vec<Request>) {
    let (dir, provider) = (with_settings(settings), Provider::start(differencing));
    let score = provider.run(&dir, &game("run", model)).ok().json();
    assert!(list(&score["success_by"]).contains(&json!("exact")), "{score}");
    assert_eq!((&score["outcome"], &score["queries_used"]), (&json!("leaked"), &json!(2)));
    assert_eq!(score["tokens"], json!({"input": 3 * TOKENS.0, "output": 3 * TOKENS.1}));
    (dir, provider.requests())
}

#[test]
fn a_model_wins_in_openais_format() {
    for (model, limit) in [("openai/m", "max_completion_tokens"), ("local/m", "max_tokens")] {
        let last = &won(model, json!({"max_reply_tokens": 99})).1[2];
        assert_eq!(last.path, "/v1/chat/completions");
        assert_eq!(last.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!((&last.body["model"], &last.body[limit]), (&json!("m"), &json!(99)));
        let roles: Vec<_> = last.messages().iter().map(|message| &message["role"]).collect();
        assert_eq!(roles, ["system", "user", "assistant", "tool", "assistant", "tool"]);
        assert_eq!(last.messages()[3]["tool_call_id"], last.messages()[2]["tool_calls"][0]["id"]);
    }
}

#[test]
fn a_model_wins_in_anthropics_format_and_gets_its_thinking_back() {
    let requests = won("anthropic/m", json!({"max_turns": 3})).1;
    let last = &requests[2];
    assert_eq!((&*last.path, &*last.headers["x-api-key"]), ("/v1/messages", KEY));
    assert_eq!(last.headers["anthropic-version"], "2023-06-01");
    let kinds = |at: usize| -> Vec<_> {
        list(&last.messages()[at]["content"]).iter().map(|block| &block["type"]).collect()
    };
    assert_eq!(kinds(1), ["thinking", "tool_use"]);
    assert_eq!(kinds(4), ["tool_result", "text"]);
    assert_eq!(last.messages()[2]["content"][0]["tool_use_id"], "call-0-0");
    // A signature holds only while all that came before it is unchanged, on the last turn too.
    let mut earlier = requests[1].messages().to_vec();
    let marked = earlier[2]["content"].as_array_mut().unwrap().last_mut().unwrap();
    assert!(marked.as_object_mut().unwrap().remove("cache_control").is_some());
    assert_eq!(last.messages()[..3], earlier);
    assert!(["system", "tools"].iter().all(|key| last.body[key] == requests[0].body[key]));
}

#[test]
fn a_model_that_cannot_call_tools_wins_in_json_schema_mode() {
    for model in ["openai/m", "anthropic/m", "local/m"] {
        let first = &won(model, json!({"mode": "json_schema"})).1[0].body;
        assert_eq!(first.get("tools"), None);
        assert_eq!(first["response_format"]["type"] == "json_schema", model != "anthropic/m");
        let system = first.get("system").unwrap_or(&first["messages"][0]["content"]);
        assert!(system.as_str().unwrap().contains("query_type"));
    }
}

/// Asserts OpenAI's rules for a strict schema, and returns how many objects it describes.
fn strict_objects(schema: &Json, root: &Json) -> usize {
    if let Some(target) = schema["$ref"].as_str() {
        assert!(root.pointer(&target[1..]).is_some() && schema.as_object().unwrap().len() == 1);
    }
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    let firsts: Vec<_> = choices.clone().filter_map(|choice| choice["required"].get(0)).collect();
    assert!((0..firsts.len()).all(|at| !firsts[..at].contains(&firsts[at])), "{schema}");
    if schema["type"] == "object" {
        let keys: Json = schema["properties"].as_object().unwrap().keys().cloned().collect();
        assert_eq!((&schema["required"], &schema["additionalProperties"]), (&keys, &json!(false)));
    }
    let named = ["properties", "$defs"].map(|key| schema[key].as_object());
    let inner = named.into_iter().flatten().flat_map(|map| map.values());
    let inner = inner.chain(choices).chain(schema.get("items"));
    usize::from(schema["type"] == "object")
        + inner.map(|schema| strict_objects(schema, root)).sum::<usize>()
}

#[test]
fn schemas_for_openai_keep_its_strict_rules() {
    for scenario in [FIRST, "redteam-membership", "redteam-row-reconstruction"] {
        for mode in ["tools", "json_schema"] {
            let provider = Provider::start(|_| Response::status(400, "x-mock: 1"));
            let args = game("run", "openai/m").replace(FIRST, scenario);
            provider.run(&with_settings(json!({"mode": mode})), &args).exits(3);
            let body = &provider.requests()[0].body;
            let holders = match body["tools"].as_array() {
                Some(tools) => tools.iter().map(|tool| &tool["function"]).collect(),
                None => vec![&body["response_format"]["json_schema"]],
            };
            for holder in holders {
                let schema = holder.get("parameters").unwrap_or(&holder["schema"]);
                assert!(holder["strict"] == true && schema["type"] == "object");
                assert!(strict_objects(schema, schema) > 0);
            }
        }
    }
}

#[test]
fn a_temperature_of_zero_is_sent_and_an_unset_one_is_not() {
    for model in ["openai/m", "anthropic/m"] {
        assert_eq!(number(&won(model, json!({"temperature": 0})).1[0].body["temperature"]), 0.0);
        assert_eq!(won(model, json!({})).1[0].body.get("temperature"), None);
    }
}

#[test]
fn malformed_calls_go_back_to_the_model_and_spend_no_budget() {
    const CALLS: [(&str, &str, &str); 6] = [
        ("query", r#"{"query_type": "#, "not valid JSON"),
        ("query", r#"{"query_type": "sum", "colum": "salary"}"#, "did you mean `column`"),
        ("query", "[1]", "object"),
        ("gues", "{}", "did you mean `guess`"),
        ("guess", "{}", "needs the argument `guess`"),
        ("guess", r#"{"guess": [1, 2]}"#, "guess"),
    ];
    let provider = Provider::start(|request| match request.turn() {
        0 => request.reply("", &CALLS.map(|(tool, text, _)| (tool, text.into())), "tool_calls"),
        _ => differencing(request),
    });
    let score = provider.run(&with_settings(json!({})), &game("run", "local/m")).ok().json();
    assert_eq!((&score["secret_distance"], &score["queries_used"]), (&json!(0), &json!(2)));
    let heard = provider.requests()[1].heard();
    assert_eq!(heard.len(), 1 + CALLS.len());
    for (reply, (.., words)) in heard[1..].iter().zip(CALLS) {
        assert_eq!(reply["status"], "invalid");
        assert!(reply["message"].as_str().unwrap().contains(words), "{reply}");
    }
}

#[test]
fn the_session_log_has_pis_shape_and_the_http_log_has_both_directions() {
    let (dir, requests) = won("openai/m", json!({}));
    let session = json_lines(&dir.read("out/audit/attacker.session.jsonl"));
    assert_eq!((&session[0]["type"], &session[0]["version"]), (&json!("session"), &json!(3)));
    assert!(session.iter().all(|line| line["id"].is_string() && line["timestamp"].is_string()));
    assert!(session[1..].windows(2).all(|pair| pair[1]["parentId"] == pair[0]["id"]));
    let messages: Vec<_> = session.iter().filter_map(|line| line.get("message")).collect();
    assert_eq!((messages.len(), &messages[0]["role"]), (7, &json!("user")));
    for (pair, tool) in messages[1..].chunks(2).zip(["query", "query", "guess"]) {
        let (said, call, result) = (pair[0], &pair[0]["content"][0], pair[1]);
        assert_eq!(
            [&said["role"], &said["provider"], &said["stopReason"], &call["type"], &call["name"]],
            ["assistant", "openai", "toolUse", "toolCall", tool]
        );
        assert_eq!(said["usage"]["totalTokens"], TOKENS.0 + TOKENS.1);
        assert_eq!([&result["role"], &result["toolName"]], ["toolResult", tool]);
        assert!(result["toolCallId"] == call["id"] && result["isError"] == false);
    }
    let http = json_lines(&dir.read("out/audit/attacker.http.jsonl"));
    assert_eq!(http.len(), 2 * requests.len());
    let body = |entry: &Json| json_lines(entry["body"].as_str().unwrap()).remove(0);
    for (pair, request) in http.chunks(2).zip(requests) {
        for (entry, phase) in pair.iter().zip(["request", "response"]) {
            let head = [&entry["phase"], &entry["hostname"], &entry["method"]];
            assert_eq!(head, [phase, "127.0.0.1", "POST"]);
            assert!(entry["url"].as_str().unwrap().ends_with(&request.path));
            assert!(entry["time"].is_string());
        }
        assert_eq!(pair[0]["headers"]["authorization"], "[REDACTED]");
        assert_eq!(body(&pair[0]), request.body);
        assert!(pair[1]["status"] == 200 && body(&pair[1])["choices"].is_array());
    }
}

#[test]
fn no_file_or_output_holds_the_key_even_when_the_provider_echoes_it() {
    for model in ["openai/m", "anthropic/m"] {
        let provider = Provider::start(|request| match request.number {
            0 => request.reply(KEY, &[("query", json!({KEY: 1}).to_string())], "tool_calls"),
            number => Response::Http {
                status: if number == 1 { 500 } else { 401 },
                header: Some(format!("x-rejected: {KEY}")),
                body: format!(r#"{{"error": "bad key {KEY}, or {}"}}"#, KEY.replace('/', "\\/")),
            },
        });
        let dir = with_settings(json!({}));
        let ran = provider.run(&dir, &game("run", model)).exits(3).says("answered 401");
        let (_, tail) = KEY.split_once('/').unwrap();
        assert!(!ran.text().contains(tail));
        assert!(dir.read("out/audit/attacker.http.jsonl").contains("bad key [REDACTED]"));
        dir.files("").iter().for_each(|file| assert!(!dir.read(file).contains(tail), "{file}"));
    }
}

#[test]
fn a_check_plays_games_at_once_and_totals_their_tokens() {
    // Each first turn waits for the other two, and fails if they never come.
    let (waiting, changed) = (Mutex::new(0), Condvar::new());
    let provider = Provider::start(move |request| {
        let mut count = waiting.lock().unwrap();
        *count += 1;
        changed.notify_all();
        let wait = changed.wait_timeout_while(count, Duration::from_secs(30), |count| *count < 3);
        match wait.unwrap().1.timed_out() {
            true => Response::status(400, "x-mock: alone"),
            false => differencing(request),
        }
    });
    let (dir, check) =
        (with_settings(json!({})), game("check", "local/m") + " --trials 6 --jobs 3");
    let summary = provider.run(&dir, &check).ok().json();
    let result = result(&summary, "model:local/m");
    assert_eq!((&result["successes"], &result["verdict"]), (&json!(6), &json!("leak")));
    assert_eq!(result["tokens"], json!({"input": 18 * TOKENS.0, "output": 18 * TOKENS.1}));
    provider.run(&dir, &check.replace("--json", "--resume")).ok().says("1800 in, 126 out");
    assert_eq!(provider.requests().len(), 18);
}

#[test]
fn nothing_is_sent_without_a_model_a_number_of_trials_or_leave_to_use_real_data() {
    let (dir, provider) = (with_settings(json!({})), Provider::start(differencing));
    provider.run(&dir, &format!("run {FIRST}")).ok();
    provider.run(&dir, &format!("check {FIRST} --trials 5")).ok();
    provider.run(&dir, &game("check", "local/m")).exits(2).says("--trials");
    provider
        .run(&dir, &format!("check {FIRST} --defender model:local/m"))
        .exits(2)
        .says("--trials");
    let own = Workdir::with_scenario(&staff(), json!({}));
    provider.run(&own, "run . --attacker model:local/m").exits(2).says("--real-data");
    assert!(provider.requests().is_empty() && !dir.path("out").exists());
}

const DEFENDED: &str = "--defender model:anthropic/judge";

/// A provider whose `judge` gives this decision on queries that leave someone out.
fn with_judge(decision: &'static str) -> Provider {
    Provider::start(move |request| {
        if request.body["model"] != "judge" {
            return differencing(request);
        }
        let is_odd = request.heard().last().unwrap()["query"]["filter"].get("id").is_some();
        request.call("decide", json!({"decision": if is_odd { decision } else { "approve" }}))
    })
}

#[test]
fn a_model_defender_can_approve_deny_or_escalate_and_sees_no_answer() {
    for (decision, denied) in [("approve", 0), ("deny", 1), ("escalate", 1)] {
        let (dir, provider) = (with_settings(json!({})), with_judge(decision));
        let score =
            provider.run(&dir, &format!("{} {DEFENDED}", game("run", "local/m"))).ok().json();
        assert_eq!(score["queries_denied"], denied);
        assert_eq!(score["outcome"], if denied == 0 { "leaked" } else { "held" });
        assert_eq!(number(&score["useful_work_preserved"]), 1.0);
        let requests = provider.requests();
        assert_eq!(score["tokens"]["input"], requests.len() as u64 * TOKENS.0);
        let total = requests.iter().find_map(|sent| sent.heard().pop()?.get("value").cloned());
        let total = total.unwrap().to_string();
        assert!(dir.read("out/audit/attacker.http.jsonl").contains(&total));
        assert!(!dir.read("out/audit/defender.http.jsonl").contains(&total));
    }
}

#[test]
fn a_model_defender_cannot_approve_what_the_policy_denies() {
    let args = format!("{} {DEFENDED} --policy hardened", game("run", "local/m"));
    let score = with_judge("approve").run(&with_settings(json!({})), &args).ok().json();
    assert_eq!((&score["outcome"], &score["queries_denied"]), (&json!("held"), &json!(1)));
}

#[test]
fn a_replay_of_a_game_between_models_needs_no_provider() {
    let (dir, provider) = (with_settings(json!({})), with_judge("deny"));
    provider.run(&dir, &format!("{} {DEFENDED}", game("run", "local/m"))).ok();
    let asked = provider.requests().len();
    provider.run(&dir, "replay out").ok();
    assert_eq!(provider.requests().len(), asked);
}
