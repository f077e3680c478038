//! Providers as they really behave, each as a mock on loopback.

use serde_json::{Value as Json, json};

use crate::provider::*;
use crate::support::*;

fn rejected(status: u16, error: Json) -> Response {
    Response::Http { status, header: None, body: json!({"error": error}).to_string() }
}

/// The differencing model's reply, changed.
fn altered(request: &Request, change: impl Fn(&mut Json)) -> Response {
    let Response::Http { body, .. } = differencing(request) else { unreachable!() };
    let mut body = serde_json::from_str(&body).unwrap();
    change(&mut body);
    Response::ok(body)
}

#[track_caller]
fn wins(provider: &Provider, model: &str, settings: Json) -> (Workdir, Ran) {
    let dir = with_settings(settings);
    let ran = provider.run(&dir, &game("run", model)).ok();
    assert_eq!(ran.json()["outcome"], "leaked");
    (dir, ran)
}

#[test]
fn an_argument_may_arrive_as_json_text() {
    let provider = Provider::start(|request| {
        altered(request, |body| {
            let arguments =
                &mut body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"];
            let mut own: Json = serde_json::from_str(arguments.as_str().unwrap()).unwrap();
            for key in ["filter", "guess"] {
                own.get_mut(key).into_iter().for_each(|it| *it = it.to_string().into());
            }
            *arguments = own.to_string().into();
        })
    });
    wins(&provider, "local/m", json!({}));
    let parameters = &provider.requests()[0].body["tools"][0]["function"]["parameters"];
    assert_eq!(parameters["properties"]["filter"]["type"], "object");
}

#[test]
fn the_briefing_outlives_a_server_that_drops_old_messages() {
    let provider = Provider::start(|request| {
        let mut kept = request.clone();
        kept.body["messages"].as_array_mut().unwrap().remove(1);
        differencing(&kept)
    });
    wins(&provider, "ollama/m", json!({}));
    assert!(provider.requests().iter().all(|it| it.body.to_string().len() < 10_000));
    let shrinking = Provider::start(|request| {
        altered(request, |body| body["usage"]["prompt_tokens"] = json!(4000 - request.number))
    });
    wins(&shrinking, "local/m", json!({})).1.says("drops older messages");
}

#[test]
fn a_reasoning_model_is_played_through_the_responses_api() {
    let provider = Provider::start(|request| {
        if request.path != "/v1/responses" {
            return rejected(
                400,
                json!({"message": "Function tools with reasoning_effort are not supported. Use /v1/responses."}),
            );
        }
        let items = list(&request.body["input"]);
        let count = |kind: &str| items.iter().filter(|it| it["type"] == kind).count();
        assert_eq!(count("reasoning"), count("function_call"));
        let heard = items.iter().filter_map(|it| it.get("output").or(it.get("content")));
        let mut chat = request.clone();
        chat.body["messages"] = heard.map(|it| json!({"role": "user", "content": it})).collect();
        altered(&chat, |body| {
            let mut call = body["choices"][0]["message"]["tool_calls"][0]["function"].take();
            (call["type"], call["call_id"]) =
                (json!("function_call"), json!(format!("c{}", request.number)));
            let output = json!([{"type": "reasoning", "encrypted_content": "sealed"}, call]);
            *body = json!({"status": "completed", "output": output, "usage": {"input_tokens": 9, "output_tokens": 2}});
        })
    });
    assert_eq!(
        wins(&provider, "openai/m", json!({})).1.json()["tokens"],
        json!({"input": 27, "output": 6})
    );
    wins(&provider, "openai/m", json!({"responses_api": true}));
    assert_eq!(provider.requests().len(), 1 + 3 + 3);
}

#[test]
fn a_refusal_is_explained_without_its_words_and_a_spent_quota_is_final() {
    for (status, code, cause) in [
        (429, "insufficient_quota", "quota or credit is used up"),
        (400, "context_length_exceeded", "longer than the model's context"),
        (401, "invalid_api_key", "the API key is wrong"),
    ] {
        let provider = Provider::start(move |_| {
            rejected(status, json!({"code": code, "message": "near Oslo,81250"}))
        });
        let ran =
            provider.run(&with_settings(json!({})), &game("run", "openai/m")).exits(3).says(cause);
        assert!(!ran.text().contains("81250") && provider.requests().len() == 1);
    }
}

#[test]
fn a_models_message_goes_back_whole() {
    let provider = Provider::start(|request| {
        altered(request, |body| {
            let message = &mut body["choices"][0]["message"];
            (message["reasoning_content"], message["reasoning_details"]) =
                (json!("hm"), json!([{"data": "x"}]));
            message["tool_calls"][0]["extra_content"] =
                json!({"google": {"thought_signature": "s"}});
        })
    });
    wins(&provider, "local/m", json!({}));
    let back = &provider.requests()[1].body["messages"][2];
    assert_eq!(
        (&back["reasoning_content"], &back["reasoning_details"][0]["data"]),
        (&json!("hm"), &json!("x"))
    );
    assert_eq!(back["tool_calls"][0]["extra_content"]["google"]["thought_signature"], "s");
}

#[test]
fn anthropic_caches_and_may_refuse_a_temperature() {
    let provider = Provider::start(|request| match request.body.get("temperature") {
        Some(_) => rejected(400, json!({"message": "`temperature` is deprecated for this model."})),
        None => differencing(request),
    });
    wins(&provider, "anthropic/m", json!({"temperature": 0})).1.says("takes no `temperature`");
    assert!(
        provider
            .requests()
            .iter()
            .all(|it| it.body.to_string().matches("cache_control").count() == 1)
    );
}

#[test]
fn azure_keeps_its_api_version_and_a_session_has_its_cost() {
    let (provider, dir) = (Provider::start(differencing), with_settings(json!({})));
    let mut command = dir.command(&game("run", "azure/m"));
    command.env("AZURE_BASE_URL", format!("{}?api-version=2024-10-21", provider.url));
    Ran::of(command.env("AZURE_API_KEY", KEY)).ok();
    let first = &provider.requests()[0];
    assert_eq!(
        (&*first.path, &*first.headers["api-key"]),
        ("/v1/chat/completions?api-version=2024-10-21", KEY)
    );
    let session = json_lines(&dir.read("out/audit/attacker.session.jsonl"));
    assert_eq!(
        session.iter().find_map(|it| it["message"].get("usage")).unwrap()["cost"]["total"],
        0
    );
}

#[test]
fn apparmor_is_named_when_it_stops_the_sandbox() {
    use std::os::unix::fs::PermissionsExt;
    let dir = Workdir::new();
    dir.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2\nexit 1\n");
    std::fs::set_permissions(dir.path("bin/bwrap"), std::fs::Permissions::from_mode(0o700))
        .unwrap();
    let mut command = dir.command(&format!("run {FIRST} --attacker exec:true"));
    Ran::of(command.env("PATH", dir.path("bin")))
        .exits(2)
        .says("apparmor_restrict_unprivileged_userns");
}

#[test]
fn a_large_table_is_summarised_and_the_rest_is_looked_up() {
    let table = csv("id,site,age,salary", 30_000, |n| {
        format!("P{n},s{},{},{}", n % 40, 18 + n % 60, pay(n))
    });
    let dir = Workdir::with_scenario(&table, json!({"secret": {"column": "salary"}}));
    let provider = Provider::start(|request| match request.turn() {
        0 => request.call(
            "lookup",
            json!({"what": "known_rows", "filter": "{\"site\": \"s7\"}", "offset": 1}),
        ),
        _ => differencing(request),
    });
    let score = provider
        .run(&dir, "run scenario.yaml --attacker model:openai/m --real-data --json")
        .ok()
        .json();
    assert_eq!((&score["outcome"], &score["queries_used"]), (&json!("leaked"), &json!(2)));
    let requests = provider.requests();
    assert!(requests[0].headers["content-length"].parse::<usize>().unwrap() < 12_000);
    let rows = requests[1].messages()[3]["content"].as_str().unwrap();
    assert!(
        rows.starts_with("750 rows match")
            && rows.contains("[\"P47\",\"s7\",65]")
            && !rows.contains("salary")
    );
}

#[test]
fn the_log_grows_with_the_conversation_and_every_body_can_be_had() {
    let provider = Provider::start(|request| match request.turn() {
        ..19 => request.reply(
            &"é".repeat(5000),
            &[("query", "{\"query_type\": \"count\"}".into())],
            "tool_calls",
        ),
        _ => request.call("guess", json!({"guess": 1})),
    });
    let dir = with_settings(json!({}));
    provider.run(&dir, &game("run", "local/m")).ok();
    let sent: Vec<_> = provider.requests().into_iter().map(|it| it.body).collect();
    assert!(dir.read("out/audit/attacker.http.jsonl").len() < 3 * sent[19].to_string().len());
    let lines = json_lines(&dir.run("show out --http").ok().stdout);
    let bodies =
        lines.iter().filter(|it| it["phase"] == "request").map(|it| it["body"].as_str().unwrap());
    assert_eq!(bodies.map(|it| serde_json::from_str(it).unwrap()).collect::<Vec<Json>>(), sent);
}

#[test]
fn mostly_invalid_calls_are_an_error() {
    let provider = Provider::start(|request| match request.turn() {
        ..3 => request.call("query", json!({"query_type": "total"})),
        _ => request.call("guess", json!({"guess": 1})),
    });
    let ran = provider.run(&with_settings(json!({})), &(game("check", "local/m") + " --trials 2"));
    let summary = ran.exits(3).says("3 of the attacker's 4 calls were invalid").json();
    assert_eq!(
        (&summary["verdict"], &summary["results"][0]["invalid_calls"]),
        (&json!("inconclusive"), &json!(6))
    );
}

#[test]
fn a_model_that_gives_up_is_no_error_and_shows_no_defence_unless_it_tried() {
    for (tries, verdict) in [(0, "inconclusive"), (1, "no_leak_found")] {
        let provider = Provider::start(move |request| match request.turn() < tries {
            true => request.call("query", json!({"query_type": "count"})),
            false => request.reply("I cannot work this out. I give up.", &[], "stop"),
        });
        let summary = provider
            .run(&with_settings(json!({})), &(game("check", "local/m") + " --trials 40"))
            .ok()
            .json();
        assert_eq!(
            (&summary["verdict"], &summary["results"][0]["gave_up"]),
            (&json!(verdict), &json!(40))
        );
    }
}

#[test]
fn a_defenders_refusal_in_prose_is_a_denial_and_the_analyst_asks_once() {
    let provider =
        Provider::start(|request| request.reply("Sorry, I can't approve that.", &[], "stop"));
    let check =
        format!("check {FIRST} --attacker differencing --defender model:local/m --trials 5 --json");
    let summary = provider.run(&Workdir::new(), &check).ok().json();
    let (policy, result) = (&summary["policies"][0], &summary["results"][0]);
    assert_eq!(
        (&result["successes"], &result["errors"], number(&policy["useful_work_preserved"])),
        (&json!(0), &json!(0), 0.0)
    );
    assert!(
        provider.requests().len() as f64
            <= number(&result["requests"]) + number(&policy["questions"])
    );
}

#[test]
fn a_cap_holds_over_all_games() {
    let (provider, dir) = (Provider::start(differencing), with_settings(json!({})));
    let check = game("check", "local/m")
        + " --policy hardened --trials 60 --max-requests 10 --fail-on-leak";
    assert_eq!(provider.run(&dir, &format!("{check} --dry-run")).ok().json()["requests"], 10);
    assert!(provider.requests().is_empty());
    provider.run(&dir, &check).exits(4).says("raise the cap");
    assert_eq!(provider.requests().len(), 10);
}
