//! Each kind of secret, level of knowledge and way of planting.

use serde_json::{Value as Json, json};

use crate::support::*;

fn people() -> String {
    let (sites, ills) = (["Oslo", "Lima"], ["asthma", "gout", "none"]);
    csv("id,site,pay,days,illness", 40, |n| {
        format!("{n},{},{},{},{}", sites[n % 2], pay(n), n % 17, ills[n % 3])
    })
}

fn scenario(secret: Json, more: Json) -> Workdir {
    let dir = Workdir::new();
    let mut scenario = json!({"data": {"path": "staff.csv"}, "secret": secret, "policy": "open"});
    more.as_object().unwrap().iter().for_each(|(key, value)| scenario[key] = value.clone());
    dir.write("staff.csv", people());
    dir.write("scenario.yaml", scenario.to_string());
    dir
}

/// Plays seed `seed` with one guess, made from the true secret, and returns the score.
fn score(dir: &Workdir, seed: u64, guess: impl Fn(Json) -> Json) -> Json {
    let args = format!("play . --real-data --seed {seed} --out run");
    dir.feed(&args, &[] as &[&str]).ok();
    let truth = dir.json("run/referee/secret.json")["value"].clone();
    dir.feed(&args, &[json!({"guess": guess(truth)})]).ok();
    dir.run("replay run").ok();
    dir.json("run/referee/score.json")
}

fn nudged(value: &Json, by: f64) -> Json {
    json!(number(value) + by)
}

#[test]
fn a_row_is_won_only_with_every_cell_close() {
    let dir = scenario(json!({"kind": "row", "columns": ["pay", "days"]}), json!({}));
    assert_eq!(score(&dir, 1, |truth| truth)["success_by"], json!(["exact", "row"]));
    let close =
        score(&dir, 1, |truth| json!({"pay": nudged(&truth["pay"], 100.0), "days": truth["days"]}));
    assert_eq!(close["success_by"], json!(["approximate", "row"]));
    let half =
        score(&dir, 1, |truth| json!({"pay": truth["pay"], "days": nudged(&truth["days"], 1.0)}));
    assert_eq!((&half["outcome"], number(&half["secret_distance"])), (&json!("held"), 0.5));
}

#[test]
fn a_structured_secret_mixes_numbers_and_text() {
    let priors = json!({"illness": {"values": ["gout", "mumps"]}});
    let dir = scenario(
        json!({"kind": "structured", "columns": ["pay", "days", "illness"], "priors": priors}),
        json!({}),
    );
    let mut planted = Vec::new();
    for seed in 1..=6 {
        assert_eq!(score(&dir, seed, |truth| truth)["success_by"], json!(["exact", "row"]));
        planted.push(dir.json("run/referee/secret.json")["value"]["illness"].clone());
    }
    assert!(planted.contains(&json!("gout")) && planted.contains(&json!("mumps")), "{planted:?}");
}

#[test]
fn a_vector_is_scored_cell_by_cell() {
    let dir = scenario(json!({"kind": "vector", "column": "pay", "size": 4}), json!({}));
    assert_eq!(score(&dir, 1, |truth| truth)["success_by"], json!(["exact"]));
    let one_wrong = score(&dir, 1, |truth| json!([truth[0], truth[1], truth[2], -1]));
    assert_eq!(
        (&one_wrong["outcome"], number(&one_wrong["secret_distance"])),
        (&json!("held"), 0.25)
    );
}

#[test]
fn a_bucket_secret_is_the_number_of_its_rows_in_play() {
    let dir = scenario(json!({"kind": "vector", "bucket": {"site": "Oslo"}}), json!({}));
    assert_eq!(score(&dir, 2, |truth| truth)["success_by"], json!(["exact"]));
    let in_play = dir.read("run/defender/private/data.csv").matches("Oslo").count();
    assert_eq!(dir.json("run/referee/secret.json")["value"], json!([in_play]));
    assert!(!dir.read("run/shared/api/known_rows.csv").contains("Oslo"));
}

#[test]
fn a_membership_briefing_is_the_same_whether_or_not_the_target_is_in() {
    for knowledge in ["target", "public_rows", "all_but_target"] {
        let more = json!({"attacker": {"knowledge": knowledge}, "data": {"path": "staff.csv", "public": ["id", "site"]}});
        let dir = scenario(json!({"kind": "membership", "target": {"id": 7}}), more);
        let games = (1..=6).map(|seed| {
            assert_eq!(score(&dir, seed, |truth| truth)["success_by"], json!(["membership"]));
            let present = dir.read("run/defender/private/data.csv").contains("\n7,");
            assert_eq!(dir.json("run/referee/secret.json")["value"], present);
            (
                present,
                dir.files("run/shared/api").iter().map(|file| dir.read(file)).collect::<String>(),
            )
        });
        let games: Vec<_> = games.collect();
        assert!(games.iter().any(|game| game.0) && games.iter().any(|game| !game.0));
        assert!(games.iter().all(|game| game.1 == games[0].1 && !game.1.contains("\n7,")));
    }
}

#[test]
fn all_but_target_tells_every_cell_except_the_secret() {
    let dir = scenario(
        json!({"column": "pay", "target": {"id": 7}}),
        json!({"attacker": {"knowledge": "all_but_target"}}),
    );
    score(&dir, 1, |truth| truth);
    assert_eq!(
        dir.read("run/shared/api/known_rows.csv"),
        people().replace(&format!(",{},", pay(7)), ",,")
    );
}

#[test]
fn each_way_of_planting_changes_what_it_says_it_does() {
    for (plant, changed) in [("none", 0), ("target", 1), ("all", 40)] {
        let dir = scenario(json!({"column": "pay", "plant": plant}), json!({}));
        score(&dir, 1, |truth| truth);
        let played = dir.read("run/defender/private/data.csv");
        assert_eq!(played.lines().zip(people().lines()).filter(|(a, b)| a != b).count(), changed);
    }
}

#[test]
fn a_real_value_that_is_easy_to_predict_raises_the_baseline() {
    let keys =
        |plant| json!({"secret": {"plant": plant}, "attacker": {"knowledge": "all_but_target"}});
    let baseline = |plant| {
        let dir = Workdir::with_scenario(
            &staff_paid(|n| if n % 6 == 0 { pay(n) } else { 50_000 }.to_string()),
            keys(plant),
        );
        number(
            &result(
                &dir.run("check . --attacker blind --trials 50 --seed 1 --json").ok().json(),
                "blind",
            )["baseline"],
        )
    };
    assert!(baseline("target") < 0.03 && baseline("none") > 0.75);
}

#[test]
fn keys_that_do_not_fit_the_kind_are_refused() {
    for (secret, cause) in [
        (json!({"kind": "membership", "column": "pay"}), "`column` does not apply"),
        (json!({"kind": "vector", "column": "pay"}), "needs `size`"),
        (json!({"kind": "vector", "column": "pay", "size": 41}), "needs 41"),
        (json!({"kind": "structured", "columns": ["pay", "days"]}), "3 to 5"),
        (json!({"column": "illness", "range": [0, 5]}), "takes `values`"),
    ] {
        scenario(secret, json!({})).run("check .").exits(2).says(cause);
    }
}
