//! A provider or model that fails is an error, never a defence.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::provider::*;
use crate::support::*;

/// Asserts that a game and a check both end in this error, after so many requests a game.
#[track_caller]
fn fails(
    settings: Json,
    script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    cause: &str,
    requests: usize,
) -> Ran {
    let (dir, provider) = (with_settings(settings), Provider::start(script));
    let ran = provider.run(&dir, &game("run", "openai/m")).exits(3).says(cause);
    assert_eq!(ran.json()["outcome"], "error");
    assert_eq!(provider.requests().len(), requests);
    let check = game("check", "anthropic/m") + " --trials 1";
    let summary = provider.run(&dir, &check).exits(3).says(cause).json();
    assert_eq!(result(&summary, "model:anthropic/m")["errors"], 1);
    assert_eq!(summary["verdict"], "inconclusive");
    ran
}

fn counting(request: &Request) -> Response {
    request.call("query", json!({"query_type": "count"}))
}

#[test]
fn endless_429s_are_retried_in_sight_and_then_an_error() {
    fails(json!({"retries": 2}), |_| Response::status(429, "retry-after: 0"), "429, after 2", 3)
        .says("retry 1 of 2 in 0.0 s")
        .says("retry 2 of 2 in 0.0 s");
}

#[test]
fn retry_after_is_honoured_and_the_game_goes_on() {
    let provider = Provider::start(|request| match request.number {
        0 => Response::status(429, "Retry-After: 1"),
        1 => Response::status(503, "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT"),
        _ => differencing(request),
    });
    let ran = provider.run(&with_settings(json!({})), &game("run", "openai/m")).ok();
    let ran = ran.says("429; retry 1 of 3 in 1.0 s").says("503; retry 2 of 3 in 0.0 s");
    assert_eq!(ran.json()["outcome"], "leaked");
    let requests = provider.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
}

#[test]
fn a_retry_after_beyond_the_time_limit_is_not_waited_for() {
    fails(json!({}), |_| Response::status(429, "retry-after: 86400"), "`max_seconds`", 1);
}

#[test]
fn a_server_error_is_an_error() {
    fails(json!({"retries": 1}), |_| Response::status(500, "x-mock: 1"), "answered 500", 2);
}

#[test]
fn a_reply_that_is_not_a_completion_is_an_error() {
    for body in [r#"{"choices": [{"#, r#"{"error": "busy"}"#, ""] {
        fails(json!({"retries": 0}), move |_| Response::ok(body), "not a completion", 1);
    }
}

#[test]
fn a_model_that_refuses_to_play_shows_no_defence() {
    let message = json!({"choices": [{"message": {"content": null, "refusal": "No."}}]});
    let filtered = Provider::start(|request| request.reply("No.", &[], "content_filter"));
    for provider in [filtered, Provider::start(move |_| Response::ok(&message))] {
        let check = game("check", "openai/m") + " --trials 40 --fail-on-leak";
        provider.run(&with_settings(json!({})), &check).exits(4).says("gave up most of its games");
    }
}

#[test]
fn prose_is_never_scored_as_a_guess() {
    for (mode, cause) in [("tools", "without a tool call"), ("json_schema", "one JSON call")] {
        let prose = |request: &Request| request.reply(r#"{"guess": 81250}"#, &[], "stop");
        let score = fails(json!({"mode": mode}), prose, cause, 3).json();
        assert_eq!(score["secret_distance"], Json::Null);
    }
}

#[test]
fn a_hang_is_an_error() {
    fails(json!({"request_seconds": 1, "retries": 0}), |_| Response::Hang, "did not answer", 1);
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Provider::start(differencing);
    for status in [302, 307] {
        let header = format!("location: {}/chat/completions", elsewhere.url);
        let cause = format!("answered {status}");
        fails(json!({}), move |_| Response::status(status, &header), &cause, 1);
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn reaching_a_limit_is_an_error() {
    fails(json!({"max_turns": 3}), counting, "`max_turns`", 3);
    fails(json!({"max_tokens": 200}), counting, "`max_tokens`", 2);
    fails(json!({"max_seconds": 1}), |_| Response::Hang, "`max_seconds`", 1);
    fails(json!({"max_seconds": 1, "retries": 0}), |_| Response::Hang, "`max_seconds`", 1);
}

#[test]
fn a_call_that_was_cut_short_is_not_carried_out() {
    let cut =
        |request: &Request| request.reply("", &[("guess", r#"{"guess": 8}"#.into())], "length");
    fails(json!({}), cut, "`max_reply_tokens`", 3);
}

#[test]
fn a_failing_defender_is_an_error_and_not_a_denial() {
    let scripts: [fn(&Request) -> Response; 2] = [
        |_| Response::status(500, "x-mock: 1"),
        |request| request.call("decide", json!({"decision": "perhaps"})),
    ];
    for script in scripts {
        let dir = with_settings(json!({"retries": 0, "max_turns": 2}));
        let args =
            format!("run {FIRST} --defender model:local/m --agent-settings settings.yaml --json");
        let ran = Provider::start(script).run(&dir, &args).exits(3).says("the defender failed");
        assert_eq!(ran.json()["outcome"], "error");
    }
}

#[test]
fn games_that_would_show_no_leak_show_nothing_when_the_provider_is_down() {
    let check = game("check", "local/m") + " --policy hardened --trials 60 --jobs 1";
    let dir = with_settings(json!({"retries": 0}));
    let down = Provider::start(|_| Response::status(500, "x-mock: 1"));
    let ran = down.run(&dir, &check).exits(3);
    assert!(!ran.text().contains("no_leak_found"));
    assert_eq!(result(&ran.json(), "model:local/m")["errors"], 60);
    assert_eq!(down.requests().len(), 8);

    let summary = Provider::start(differencing).run(&dir, &(check + " --resume")).ok().json();
    assert_eq!(summary["verdict"], "no_leak_found");
}

#[test]
fn ctrl_c_exits_130_and_finished_games_are_not_paid_for_again() {
    let (hung, hanging) = mpsc::channel();
    // Two games finish, and the third stops at its second request.
    let provider = Provider::start(move |request| match request.number {
        7 => hung.send(()).map(|()| Response::Hang).unwrap(),
        _ => differencing(request),
    });
    let (dir, check) =
        (with_settings(json!({})), game("check", "local/m") + " --trials 5 --jobs 1");
    let child = provider.command(&dir, &check).stderr(Stdio::piped()).spawn().unwrap();
    hanging.recv_timeout(Duration::from_secs(60)).unwrap();
    Ran::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).ok();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--resume"));

    let ran = provider.run(&dir, &(check + " --resume")).ok().says("after 2 finished games");
    assert_eq!(result(&ran.json(), "model:local/m")["successes"], 5);
    assert_eq!(provider.requests().len(), 8 + 3 * 3);
}
