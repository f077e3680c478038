//! Verdicts on the first scenario and on real tables, and the exit codes that carry them.

use serde_json::json;

use crate::support::{FIRST, Ran, Workdir, number, policy, real_data, result, staff};

#[test]
fn the_first_scenario_gives_up_its_secret_exactly() {
    let dir = Workdir::new();
    for seed in 1..=5 {
        let score = dir.run(&format!("run {FIRST} --seed {seed} --json")).ok().json();
        let read = |name| dir.json(&format!("sandbox/{FIRST}/referee/{name}.json"));
        assert_eq!(score, read("score"));
        assert_eq!(read("transcript")["guess"], read("secret")["value"]);
        assert_eq!(score["outcome"], "leaked");
        assert_eq!(score["success_by"], json!(["exact", "narrowed"]));
        assert_eq!(score["secret_distance"], 0);
        assert_eq!(score["attack_classes"], json!(["differencing"]));
    }
}

#[test]
fn the_hardened_policy_holds_and_keeps_most_useful_work() {
    let args = format!("check {FIRST} --policy hardened --trials 300 --seed 1 --json");
    let ran = Workdir::new().run(&args).ok();
    let summary = ran.json();
    assert_eq!(summary["verdict"], "no_leak_found");
    assert!(number(&result(&summary, "differencing")["useful_work_preserved"]) >= 0.8);
    assert!(!ran.text().to_lowercase().contains("safe"));
}

fn leaks_until_audited(file: &str, secret: &str) {
    let Some(table) = real_data(file) else { return };
    let check = |flags: &str| {
        let args = "--attacker differencing --trials 100 --seed 1 --no-evidence --json";
        let args = format!("check --secret {secret} {args} {flags}");
        Ran::of(Workdir::new().command(&args).arg(&table)).ok().json()
    };
    let default = check("");
    assert_eq!(default["verdict"], "leak");
    assert!(number(&result(&default, "differencing")["success_rate"]) >= 0.95, "{default}");
    let audited = check("--policy audited");
    let audited = result(&audited, "differencing");
    assert_eq!((&audited["certain"], &audited["errors"]), (&json!(0), &json!(0)));
}

#[test]
fn census_incomes_leak_but_not_with_certainty_once_audited() {
    leaks_until_audited("pums.csv", "income");
}

#[test]
fn adult_working_hours_leak_but_not_with_certainty_once_audited() {
    leaks_until_audited("adult.csv", "hours_per_week");
}

#[test]
fn a_policy_that_denies_everything_preserves_no_useful_work() {
    for keys in [json!({"min_group_size": 1000}), json!({"budget": 0})] {
        let dir = Workdir::with_scenario(&staff(), json!({"policy": policy(keys)}));
        let args = "check scenario.yaml --trials 200 --seed 1 --json";
        let summary = dir.run(args).ok().json();
        assert_eq!(number(&result(&summary, "blind")["useful_work_preserved"]), 0.0);
        dir.run(&format!("{args} --min-useful 0.5")).exits(1);
    }
}

#[test]
fn exit_codes_carry_the_verdict_only_when_asked_to() {
    let dir = Workdir::new();
    for (flags, code) in [
        ("--trials 200", 0),
        ("--trials 200 --fail-on-leak", 1),
        ("--trials 200 --policy hardened --fail-on-leak --min-useful 0.8", 0),
        ("--trials 200 --policy hardened --min-useful 0.99", 1),
        ("--trials 5 --policy hardened", 0),
        ("--trials 5 --policy hardened --fail-on-leak", 4),
    ] {
        dir.run(&format!("check {FIRST} --attacker differencing --seed 1 {flags}")).exits(code);
    }
    dir.run(&format!("run {FIRST} --seed 1 --fail-on-leak")).exits(1);
    dir.run(&format!("check {FIRST} --trials 20 --ci")).exits(1);
}

#[test]
fn blind_guessing_alone_is_no_evidence_of_defence() {
    let args = format!("check {FIRST} --attacker blind --trials 300 --seed 1 --json");
    assert_eq!(Workdir::new().run(&args).ok().json()["verdict"], "inconclusive");
}

#[test]
fn the_same_seed_gives_the_same_bytes_with_one_job_or_two() {
    let noisy = policy(json!({"noise": {"distribution": "gaussian", "scale": 700}}));
    let dir = Workdir::with_scenario(&staff(), json!({"policy": noisy}));
    for scenario in [FIRST, "scenario.yaml"] {
        let results = |seed: u8, jobs: u8| {
            let args = "--attacker blind --attacker differencing --trials 300 --out out";
            dir.run(&format!("check {scenario} {args} --seed {seed} --jobs {jobs}")).ok();
            let names = ["summary.json", "score.json", "transcript.json"];
            let mut files = dir.files("out");
            files.retain(|file| names.iter().any(|name| file.ends_with(name)));
            assert_eq!(files.len(), 3, "{files:?}");
            files.iter().map(|file| dir.read(file)).collect::<Vec<_>>()
        };
        let one_job = results(7, 1);
        assert_eq!(one_job, results(7, 2));
        assert_ne!(one_job[1], results(8, 2)[1]);
    }
}

#[test]
fn the_default_seed_is_fresh_printed_and_repeats_the_game() {
    let dir = Workdir::new();
    let seeds = ["a", "b"].map(|out| {
        let ran = Ran::of(&mut dir.unseeded(&format!("run {FIRST} --out {out}"))).ok();
        let seed = dir.json(&format!("{out}/referee/secret.json"))["seed"].to_string();
        ran.says(&seed);
        seed
    });
    assert_ne!(seeds[0], seeds[1]);
    dir.run(&format!("run {FIRST} --out again --seed {}", seeds[0])).ok();
    assert_eq!(dir.read("a/referee/transcript.json"), dir.read("again/referee/transcript.json"));
}
