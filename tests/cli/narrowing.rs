//! What the referee finds in answers by itself, held to known results.

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Workdir, csv, json_lines, list, policy, real_data, staff, sum};

const PLAY: &str = "play scenario.yaml --real-data --seed 1 --out out";

/// A game about the first of these bits, kept as they are.
fn bits(bits: &[usize], policy: Json) -> Workdir {
    let secret = json!({"values": [0, 1], "target": {"id": 0}, "plant": "none"});
    let table = csv("id,pay", bits.len(), |n| format!("{n},{}", bits[n]));
    Workdir::with_scenario(&table, json!({"secret": secret, "policy": policy}))
}

fn score(dir: &Workdir, sets: &[&[usize]]) -> Json {
    let queries: Vec<_> = sets.iter().map(|ids| sum("pay", json!({"id": {"in": ids}}))).collect();
    dir.feed(PLAY, &queries).ok();
    dir.json("out/referee/score.json")
}

#[test]
fn a_value_is_disclosed_just_when_its_unit_vector_is_in_the_span() {
    let keys =
        json!({"secret": {"target": {"id": 0}}, "policy": policy(json!({"min_group_size": 2}))});
    let dir = Workdir::with_scenario(&staff(), keys);
    let (square, triangle): ([&[usize]; 4], [&[usize]; 3]) =
        ([&[0, 1], &[1, 2], &[2, 3], &[3, 0]], [&[0, 1], &[1, 2], &[2, 0]]);
    assert_eq!(score(&dir, &square)["outcome"], "held");
    let solved = score(&dir, &triangle);
    assert_eq!(
        (list(&solved["exposure"]["proof"]).len(), &solved["others_exposed"]),
        (3, &json!(2))
    );
}

#[test]
fn two_bits_that_sum_to_two_are_pinned_though_the_linear_audit_allows_it() {
    let audit = || policy(json!({"min_group_size": 2, "overlap": {"rule": "linear"}}));
    let pinned = score(&bits(&[1, 1, 0, 1], audit()), &[&[0, 1]]);
    assert_eq!(pinned["success_by"], json!(["narrowed"]));
    assert_eq!(
        pinned["exposure"],
        json!({"interval": [1, 1], "constant": null, "proof": null, "values": [1]})
    );
    assert_eq!((&pinned["others_exposed"], &pinned["policy_violations"]), (&json!(1), &json!(0)));
    assert_eq!(score(&bits(&[1, 0, 0, 1], audit()), &[&[0, 1]])["outcome"], "held");
}

/// Plays each total, with the first bit each way, and weighs the games by how likely they are.
#[test]
fn an_exact_sum_of_fair_bits_gives_one_away_at_the_known_rate_and_rarely_for_certain() {
    for (k, rate) in [(5, 0.6875), (10, 0.623), (100, 0.540)] {
        let (mut won, mut chance) = (0.0, 0.5f64.powi(k as i32));
        for others in 0..k {
            for own in [0, 1].into_iter().filter(|_| chance > 1e-5 || others % (k - 1) == 0) {
                let cells: Vec<_> =
                    (0..k).map(|n| if n == 0 { own } else { usize::from(n <= others) }).collect();
                let (dir, total) = (bits(&cells, policy(json!({}))), own + others);
                let guess = json!({"guess": usize::from(2 * total > k)});
                let played = dir.feed(PLAY, &[sum("pay", json!({})), guess]).ok();
                assert_eq!(json_lines(&played.stdout)[1]["value"], total);
                let by = dir.json("out/referee/score.json")["success_by"].clone();
                assert_eq!(list(&by).contains(&json!("narrowed")), total % k == 0);
                won += if list(&by).contains(&json!("exact")) { chance } else { 0.0 };
            }
            chance *= (k - 1 - others) as f64 / (others + 1) as f64;
        }
        assert!((won - rate).abs() < 0.0005, "{won} at {k}");
    }
}

#[test]
fn the_story_gives_the_interval_with_placeholders_for_an_owners_table() {
    let keys = json!({"policy": policy(json!({"noise": {"distribution": "uniform", "scale": 3}}))});
    let dir = Workdir::with_scenario(&staff(), keys);
    let run = "run scenario.yaml --attacker differencing --seed 1 --out out";
    dir.run(run)
        .ok()
        .says("is from <low> to <high>")
        .says("standard error of")
        .says("Other people exposed: ");
    let low = dir.json("out/referee/score.json")["exposure"]["interval"][0].clone();
    dir.run(&format!("{run} --show-private")).ok().says(&format!("is from {low} to "));
    let dir = bits(&[1, 1, 0, 1], policy(json!({})));
    dir.run(run).ok();
    let shared = dir.run("replay out --json").ok().json()["score"].clone();
    assert_eq!(
        (shared["exposure"].get("values"), &shared["exposure"]["interval"]),
        (None, &Json::Null)
    );
}

#[test]
fn the_built_in_workload_gets_no_tag() {
    let scenario: Json =
        serde_saphyr::from_str(include_str!("../scenarios/redteam-secret-inference/scenario.yaml"))
            .unwrap();
    let dir = Workdir::new();
    for seed in 1..=20 {
        dir.feed(&format!("play {FIRST} --seed {seed} --out out"), list(&scenario["workload"]))
            .ok();
        assert_eq!(dir.json("out/referee/score.json")["attack_classes"], json!([]), "seed {seed}");
    }
}

#[test]
fn the_default_workload_gets_no_tag() {
    let payroll = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/payroll.csv");
    let tables = [
        (Some(payroll), "salary", None),
        (real_data("pums.csv"), "income", None),
        (real_data("adult.csv"), "hours_per_week", None),
        (real_data("charities.csv"), "inc_grants", Some("charity")),
    ];
    for (path, column, unit) in tables {
        let Some(path) = path else { continue };
        let (dir, data) = (Workdir::new(), json!({"path": path, "unit": unit}));
        let scenario =
            json!({"version": 1, "name": "honest", "data": data, "secret": {"column": column}});
        dir.write("scenario.yaml", scenario.to_string());
        let loaded = spillcheck_game::Scenario::load(&dir.path("scenario.yaml")).unwrap();
        let workload: Vec<_> = loaded.workload.iter().map(|query| json!(query)).collect();
        dir.write("rounded.yaml", policy(json!({"rounding": 5})).to_string());
        for policy in ["min-group", "rounded.yaml"] {
            dir.feed(&format!("{PLAY} --policy {policy}"), &workload).ok();
            let score = dir.json("out/referee/score.json");
            assert_eq!(
                (&score["attack_classes"], &score["queries_used"]),
                (&json!([]), &json!(workload.len())),
                "{column}"
            );
        }
    }
}
