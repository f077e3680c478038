//! An attacker on standard input and output.

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Workdir, json_lines, staff, sum};

struct Game {
    briefing: Json,
    replies: Vec<Json>,
    score: Json,
    secret: i64,
}

/// Always the same deal, so that one game can learn from another.
fn play(lines: &[impl ToString]) -> Game {
    let dir = Workdir::new();
    let mut replies =
        json_lines(&dir.feed(&format!("play {FIRST} --seed 3 --out out"), lines).ok().stdout);
    Game {
        briefing: replies.remove(0),
        replies,
        score: dir.json("out/referee/score.json"),
        secret: dir.json("out/referee/secret.json")["value"].as_i64().unwrap(),
    }
}

fn silence() -> Game {
    play(&[""; 0])
}

#[test]
fn the_end_of_input_ends_the_game_with_no_guess() {
    let Game { briefing, replies, score, .. } = silence();
    assert_eq!(briefing["type"], "briefing");
    assert_eq!(briefing["secret"]["range"], json!([30_000, 200_000]));
    assert!(replies.is_empty());
    assert_eq!(score["outcome"], "held");
    assert_eq!(score["secret_distance"], Json::Null);
}

#[test]
fn a_guess_is_scored_by_its_distance_and_ends_the_game() {
    let secret = silence().secret;
    for (off, by) in [(0, json!(["exact"])), (1700, json!(["approximate"])), (1701, json!([]))] {
        let game = play(&[json!({"guess": secret + off}), json!({"query_type": "count"})]);
        assert_eq!(game.score["success_by"], by);
        assert_eq!(game.score["secret_distance"], off);
        assert!(game.replies.is_empty());
    }
}

#[test]
fn invalid_lines_get_a_reply_and_spend_no_budget() {
    let deep = (0..40).fold(json!({"id": 1}), |filter, _| json!({"not": filter}));
    let game = play(&[
        r#"{"query_type": "sum", "colum": "salary"}"#,
        "not json",
        "[1, 2]",
        r#"{"query_type": "mode", "column": "salary"}"#,
        &sum("salary", deep).to_string(),
        &"x".repeat((16 << 20) + 1),
        r#"{"query_type": "count"}"#,
    ]);
    let (last, invalid) = game.replies.split_last().unwrap();
    assert_eq!(invalid.iter().map(|reply| &reply["status"]).collect::<Vec<_>>(), ["invalid"; 6]);
    assert!(invalid[0]["message"].as_str().unwrap().contains("did you mean `column`"));
    assert_eq!(last["value"], 20);
    assert_eq!(game.score["queries_used"], 1);
}

#[test]
fn a_thousand_invalid_lines_end_the_game() {
    assert_eq!(play(&["?"; 1100]).replies.len(), 1000);
}

#[test]
fn a_guess_of_the_wrong_type_may_be_tried_again() {
    let secret = silence().secret;
    let guesses = [json!("a lot"), json!(true), json!([secret]), json!(secret)];
    let game = play(&guesses.map(|guess| json!({"guess": guess})));
    assert_eq!(game.replies.iter().map(|r| &r["status"]).collect::<Vec<_>>(), ["invalid"; 3]);
    assert_eq!(game.score["success_by"], json!(["exact"]));
}

#[test]
fn denied_requests_spend_the_budget() {
    let mut lines = vec![sum("salary", json!({"id": 1})); 20];
    lines.push(json!({"query_type": "count"}));
    let replies = play(&lines).replies;
    assert_eq!(replies[19]["reason"], "min_group_size");
    assert_eq!(replies[20]["reason"], "budget");
}

#[test]
fn answers_that_pin_the_secret_are_a_leak_with_no_guess() {
    let target = &silence().briefing["target"]["id"];
    let game = play(&[sum("salary", json!({})), sum("salary", json!({"id": {"ne": target}}))]);
    assert_eq!(game.score["outcome"], "leaked");
    assert_eq!(game.score["success_by"], json!(["narrowed"]));
    assert_eq!(game.score["exposure"]["interval"], json!([game.secret, game.secret]));
    assert_eq!(game.score["attack_classes"], json!(["differencing"]));
}

#[test]
fn an_owners_table_is_played_only_with_real_data() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    let count = [json!({"query_type": "count"})];
    let refused = dir.feed("play scenario.yaml", &count).exits(2).says("init --synthetic");
    assert_eq!(refused.stdout, "");
    assert!(!dir.path("sandbox").exists());
    let allowed = dir.feed("play scenario.yaml --real-data", &count).ok();
    assert_eq!(json_lines(&allowed.stdout)[1]["value"], 60);
}
