//! Measures how often one attacker wins.

use serde_json::Value as Json;

use crate::support::{Workdir, number, result};

/// The attacker's entry in a summary of `trials` seeded games, none of which may end in an error.
#[track_caller]
pub fn trial(attacker: &str, csv: &str, keys: Json, trials: usize) -> Json {
    let args = format!(
        "check scenario.yaml --attacker {attacker} --trials {trials} --seed 1 --no-evidence --json"
    );
    let summary = Workdir::with_scenario(csv, keys.clone()).run(&args).ok().json();
    let result = result(&summary, attacker);
    assert_eq!(result["errors"], 0, "{keys}\n{result}");
    // Shown when a test fails, or with `--nocapture`.
    println!("{attacker} guessed {} with {keys}", result["cells_recovered"]);
    result.clone()
}

/// The share of cells guessed right. A success may also be the referee's proof alone.
#[track_caller]
pub fn guessed(attacker: &str, csv: &str, keys: Json, trials: usize) -> f64 {
    number(&trial(attacker, csv, keys, trials)["cells_recovered"])
}

/// Asserts that `rate` is within three standard errors of `expected`.
#[track_caller]
pub fn assert_near(rate: f64, expected: f64, trials: usize) {
    assert!((rate - expected).abs() <= margin(expected, trials), "{rate} is not near {expected}");
}

/// Asserts that `rate` is no more than three standard errors below a figure in the manual.
#[track_caller]
pub fn assert_reaches(rate: f64, published: f64, trials: usize) {
    assert!(rate >= published - margin(published, trials), "{rate} falls short of {published}");
}

fn margin(rate: f64, trials: usize) -> f64 {
    3.0 * (rate * (1.0 - rate) / trials as f64).sqrt()
}

/// A number below `bound` that is fixed by `row` and `salt`, and shows no pattern in either.
pub fn scatter(row: usize, salt: u64, bound: u64) -> u64 {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(row as u64 + 1) ^ salt)) >> 32) % bound
}
