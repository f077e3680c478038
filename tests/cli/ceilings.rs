//! No attacker beats a ceiling, and where one is tight an attacker reaches it.

use serde_json::{Value as Json, json};
use spillcheck_inference::{Key, Rng};

use crate::support::{Workdir, csv, list, number, sum};

/// Twenty-four rows of twelve owners, with a bit, a small number and a word.
fn table() -> String {
    csv("id,owner,site,ill,pay,ward", 24, |n| {
        let ward = ["east", "north", "south", "west"][n * n % 7 % 4];
        format!("{n},{},{},{},{},{ward}", n / 2, n % 3, n * n % 5 % 2, n * 37 % 20)
    })
}

fn one_of(rng: &mut Rng, options: Json) -> Json {
    rng.pick(list(&options)).unwrap().clone()
}

/// A scenario whose policy is often one with a ceiling, and often one key away from that.
fn random_scenario(rng: &mut Rng) -> Json {
    let pay = json!({"column": "pay", "range": [0, 19], "tolerance": rng.index(3)});
    let secret = one_of(
        rng,
        json!([
            pay, pay, {"column": "ill"}, {"column": "ward"}, {"kind": "membership"},
            {"column": "pay", "values": [0, 1, 2, 10, 19], "tolerance": 1},
            {"column": "ill", "plant": "all"},
            {"kind": "vector", "column": "ill", "size": 3},
            {"kind": "vector", "bucket": {"site": 1}, "range": [2, 4]},
            {"kind": "row", "columns": ["ill", "pay"]},
        ]),
    );
    let mut types =
        ["sum", "count", "mean", "histogram", "top_k", "thresholded_query", "noisy_query"];
    let how_many = 1 + rng.index(3);
    let mut policy = json!({
        "query_types": rng.sample(&mut types, how_many).to_vec(),
        "budget": one_of(rng, json!([1, 2, 4, 12])),
        "filter_fields": one_of(rng, json!([["id", "site"], ["id", "site", "ill", "pay", "ward"]])),
    });
    let noise = json!({
        "distribution": one_of(rng, json!(["gaussian", "laplace", "uniform"])),
        "scale": one_of(rng, json!([1, 3, 10, 30])),
        "seeding": one_of(rng, json!(["fresh", "query", "rows"])),
    });
    let privacy = json!({
        "epsilon": one_of(rng, json!([0.3, 1, 3])),
        "max_rows_per_person": 1 + rng.index(2),
        "bounds": one_of(rng, json!([{}, {"pay": [0, 5]}])),
    });
    match rng.index(9) {
        0 => {}
        1..=4 => policy["noise"] = noise,
        _ => policy["privacy"] = privacy,
    }
    let others = json!({
        "min_group_size": 3, "small_groups": "zero", "rounding": 2, "repeat_lockout": 1,
        "repeat": one_of(rng, json!(["deny", "same_answer"])),
        "overlap": {"rule": "pairwise", "min_difference": 2},
        "dominance": {"share": 0.6},
    });
    for (key, value) in others.as_object().unwrap() {
        if rng.index(7) == 0 {
            policy[key] = value.clone();
        }
    }
    let published = json!([[], [], [], [sum("pay", json!({}))], [{"query_type": "count"}]]);
    json!({
        "data": {"public": ["id", "owner", "site"], "unit": one_of(rng, json!([null, null, "owner"]))},
        "attacker": {"knowledge": one_of(rng, json!(["target", "public_rows", "all_but_target"]))},
        "published": one_of(rng, published),
        "secret": secret,
        "policy": policy,
    })
}

fn workdir(mut scenario: Json) -> Workdir {
    let dir = Workdir::new();
    scenario["data"]["path"] = json!("table.csv");
    dir.write("table.csv", table());
    dir.write("scenario.yaml", scenario.to_string());
    dir
}

/// The attackers with an interval above the ceiling: on the whole secret, a cell or a victim.
fn above_ceiling(dir: &Workdir, seed: u64, trials: usize) -> Vec<Json> {
    let check = format!("check . --seed {seed} --trials {trials} --no-evidence --json");
    let summary = dir.run(&check).ok().json();
    let ceiling = &summary["policies"][0]["ceiling"];
    let is_above = |result: &&Json| {
        let (low, blind) = (number(&result["advantage_ci"][0]), number(&result["baseline"]));
        let parts = [*result, &result["worst_cell"], &result["victim"]];
        let mut lows = parts.into_iter().filter_map(|part| part["advantage_ci"][0].as_f64());
        blind + low * (1.0 - blind) > number(&ceiling["success_rate"]) + 1e-6
            || lows.any(|low| low > number(&ceiling["advantage"]))
    };
    list(&summary["results"]).iter().filter(is_above).cloned().collect()
}

/// `SPILLCHECK_CEILING_POLICIES=200` makes it the full test.
#[test]
fn no_attackers_interval_lies_above_a_ceiling() {
    let wanted = std::env::var("SPILLCHECK_CEILING_POLICIES").map_or(8, |it| it.parse().unwrap());
    let bounded = (0..wanted as u64 * 20).filter_map(|seed| {
        let scenario = random_scenario(&mut Key::from_seed(seed).rng());
        let dir = workdir(scenario.clone());
        let ran = dir.run("check . --attacker blind --trials 1 --no-evidence --json");
        // Some keys cannot stand together, and a ceiling near 1 would pass whatever was won.
        let summary = (ran.code != Some(2)).then(|| ran.ok().json())?;
        let advantage = summary["policies"][0]["ceiling"]["advantage"].as_f64()?;
        (advantage < 0.8).then_some((seed, scenario, dir))
    });
    let mut checked = 0;
    for (seed, scenario, dir) in bounded.take(wanted) {
        // Where a ceiling is tight, 1 check in 40 is above it by chance. Fresh games tell which.
        if !above_ceiling(&dir, seed, 300).is_empty() {
            let again = above_ceiling(&dir, seed + 1_000_000, 3000);
            assert!(again.is_empty(), "{scenario}\n{}", json!(again));
        }
        checked += 1;
    }
    assert_eq!(checked, wanted);
}

#[test]
fn an_attacker_reaches_each_tight_ceiling() {
    let (member, noise) =
        (json!({"kind": "membership"}), json!({"distribution": "gaussian", "scale": 4}));
    let counts = |budget: usize, key: &str, value: Json| json!({"query_types": ["count"], "budget": budget, key: value});
    let pay = json!({"column": "pay", "range": [0, 100_000], "tolerance": 1000});
    let loud = json!({"distribution": "gaussian", "scale": 50_000});
    let sums = json!({"query_types": ["sum"], "budget": 20, "noise": loud});
    for (attacker, secret, policy, percent) in [
        ("membership", &member, counts(1, "privacy", json!({"epsilon": 1})), 73.1),
        ("membership", &member, counts(20, "privacy", json!({"epsilon": 2})), 58.7),
        ("membership", &member, counts(16, "noise", noise), 69.1),
        ("averaging", &pay, sums, 9.0),
    ] {
        let knowledge = json!({"knowledge": "all_but_target"});
        let dir = workdir(json!({"secret": secret, "policy": policy, "attacker": knowledge}));
        let check =
            format!("check . --attacker {attacker} --trials 4000 --seed 1 --no-evidence --json");
        let summary = dir.run(&check).ok().json();
        let (ceiling, result) = (&summary["policies"][0]["ceiling"], &summary["results"][0]);
        assert!((100.0 * number(&ceiling["success_rate"]) - percent).abs() < 0.06, "{ceiling}");
        let [low, high] = [0, 1].map(|end| number(&result["advantage_ci"][end]));
        // A discrete Laplace count is a little weaker than the worst mechanism of its ε.
        assert!((low..=high + 0.02).contains(&number(&ceiling["advantage"])), "{policy}: {result}");
    }
}
