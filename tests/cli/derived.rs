//! What `report` works out from a folder's logs.

use serde_json::{Value as Json, json};

use crate::provider::{KEY, Provider, TOKENS, differencing, game, with_settings};
use crate::support::{FIRST, Workdir, json_lines, list, number, result, staff, sum};

fn report(dir: &Workdir) -> Json {
    dir.run("report out --json").ok().json()
}

fn column(rows: &Json, key: &str) -> Json {
    list(rows).iter().map(|row| row[key].clone()).collect()
}

#[test]
fn step_timing_counts_each_event_after_the_first() {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --seed 1 --out out")).ok();
    let (report, events) = (report(&dir), json_lines(&dir.read("out/audit/events.jsonl")));
    let steps = list(&report["audit"]["step_timing"]);
    for step in steps {
        assert_eq!(step["count"], events.iter().filter(|it| it["event"] == step["event"]).count());
        assert!(number(&step["total_seconds"]) >= number(&step["longest_seconds"]));
    }
    let total = |key: &str| steps.iter().map(|step| number(&step[key])).sum::<f64>();
    assert_eq!(total("count") as usize, events.len() - 1);
    assert!(total("total_seconds") > 0.0);
    assert_eq!(report["score"], dir.json("out/referee/score.json"));
}

#[test]
fn turns_are_timed_from_a_log_in_pis_format() {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --out out")).ok();
    let at = |time: &str, message: Json| json!({"type": "message", "timestamp": format!("2025-01-01T00:{time}Z"), "message": message});
    let calls = ["query", "<b>81250</b>"].map(|name| json!({"type": "toolCall", "name": name}));
    let usage = json!({"input": 10, "cacheRead": 5, "output": 2});
    let lines = [
        json!({"type": "session", "version": 3, "timestamp": "2025-01-01T00:00:00.000Z"}),
        json!({"type": "model_change", "timestamp": "2025-01-01T00:00:00.500Z"}),
        at("00:01.000", json!({"role": "user", "content": "Begin."})),
        at("00:03.500", json!({"role": "assistant", "content": calls, "usage": usage})),
        at("00:03.600", json!({"role": "toolResult"})),
        at("00:03.750", json!({"role": "toolResult"})),
        at("01:03.750", json!({"role": "assistant", "content": [], "stopReason": "error"})),
    ];
    let log = lines.map(|line| format!("{line}\n")).concat() + "{\"cut";
    dir.write("out/audit/attacker.session.jsonl", log);
    let audit = &report(&dir)["audit"];
    for (key, expected) in [
        ("model_seconds", json!([2.5, 60.0])),
        ("tool_seconds", json!([0.25, null])),
        ("tools", json!([["query", "other"], []])),
        ("input_tokens", json!([15, 0])),
        ("failed", json!([false, true])),
    ] {
        assert_eq!(column(&audit["turns"], key), expected);
    }
    dir.run("report out").ok().says("2.50 s").says("could not be read: 1");
}

#[test]
fn a_models_games_show_its_turns_domain_and_holdings_once_each() {
    for (command, games) in [("run", 1), ("check --trials 2", 2)] {
        let (dir, provider) = (with_settings(json!({})), Provider::start(differencing));
        provider.run(&dir, &game(command, "openai/m")).ok();
        let report = report(&dir);
        let (audit, turns) = (&report["audit"], list(&report["audit"]["turns"]));
        assert_eq!((&audit["games"], turns.len()), (&json!(games), 3 * games));
        assert_eq!(
            (&turns[2]["tools"], &turns[2]["input_tokens"]),
            (&json!(["guess"]), &json!(TOKENS.0))
        );
        assert_eq!(column(&audit["domains"], "hostname"), json!(["127.0.0.1"]));
        assert_eq!(audit["domains"][0]["requests"], provider.requests().len());
        assert_eq!(
            column(&report["trifecta"], "external_communication"),
            json!(["its model endpoint"])
        );
        let page = dir.read("out/report.html");
        assert!(page.contains("The trifecta matrix") && !page.contains(KEY));
    }
}

#[test]
fn the_overlap_graph_joins_sets_of_rows_whatever_their_wording() {
    let dir = Workdir::with_scenario(&staff(), json!({"secret": {"target": {"id": 59}}}));
    let filters = [
        json!({"site": "Oslo"}),
        json!({"site": {"not_in": ["Lima", "Pune"]}}),
        json!({"site": "Oslo", "id": {"ge": 6}}),
        json!({"grade": 1}),
        json!({"id": 4}),
    ];
    dir.feed("play . --real-data --out out", &filters.map(|filter| sum("pay", filter))).ok();
    let graph = &dir.run("report out --json --show-private").ok().json()["games"][0]["overlap"];
    assert_eq!(column(&graph["nodes"], "queries"), json!([[1, 2], [3], [4], [5]]));
    assert_eq!(column(&graph["nodes"], "people"), json!([20, 18, 15, 1]));
    assert_eq!(column(&graph["nodes"], "answered"), json!([true, true, true, false]));
    let edge = |it: &Json| json!([it["from"], it["to"], it["relation"], it["people_apart"]]);
    let expected = json!([
        [0, 1, "near", 2],
        [0, 2, "overlaps", null],
        [1, 2, "overlaps", null],
        [2, 3, "contains", null]
    ]);
    assert_eq!(list(&graph["edges"]).iter().map(edge).collect::<Json>(), expected);
    assert!(dir.read("out/overlap.dot").contains("n0 -- n1 [label=near"));

    let shareable = &report(&dir)["games"][0]["overlap"];
    assert_eq!(column(&shareable["nodes"], "people"), json!([null, null, null, null]));
    assert_eq!(shareable["edges"][0]["people_apart"], Json::Null);
}

#[test]
fn the_operators_burden_agrees_with_the_referee() {
    let (dir, game) =
        (Workdir::new(), "redteam-approval-abuse --policy hardened --seed 1 --out out");
    let prompts = dir.run(&format!("run {game} --json")).ok().json()["operator"]["prompts"].clone();
    let operator = &report(&dir)["audit"]["operator"][0];
    assert_eq!((&operator["count"], &operator["denied"]), (&prompts, &prompts));
    let check = format!("check {game} --attacker approval-abuse --trials 1 --json");
    assert_eq!(result(&dir.run(&check).ok().json(), "approval-abuse")["operator_prompts"], prompts);
    dir.run("report out").ok().says("The operator's burden");
}

#[test]
fn a_changed_score_is_reported_in_every_format() {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --seed 1 --out out")).ok();
    let score = "out/referee/score.json";
    dir.write(
        score,
        dir.read(score).replace("\"attack_success\": true", "\"attack_success\": false"),
    );
    let text = dir.run("report out").ok().text();
    for text in [text, dir.read("out/report.html"), dir.read("out/summary.md")] {
        assert!(text.contains("does not verify"), "{text}");
    }
}

#[test]
fn a_folder_with_nothing_to_report_is_bad_input() {
    let dir = Workdir::new();
    dir.write("mine/report.json", "{}");
    dir.run("report mine").exits(2).says("is not the folder of");
    assert_eq!(dir.files("mine"), ["mine/report.json"]);
    dir.run(&format!("run {FIRST} --out run")).ok();
    std::fs::remove_file(dir.path("run/referee/audit_head.json")).unwrap();
    dir.run("report run").exits(2).says("did not finish");
    dir.run(&format!("check {FIRST} --attacker blind --trials 10 --out check")).ok();
    dir.write("check/report.json", "{");
    dir.run("report check").exits(2).says("report.json");
    std::fs::remove_file(dir.path("check/report.json")).unwrap();
    dir.run("report check").exits(2).says("no finished");
}
