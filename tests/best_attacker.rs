//! Runs `best_attacker.py`, which holds the built-in attackers to the exact optimum of tiny games.
#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used)]

use std::process::Command;

#[track_caller]
fn passes(class: &str) {
    let output = Command::new("python3")
        .args(["-B", "tests/best_attacker.py", class])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("PYTHONPATH", "benches")
        .env("SPILLCHECK_BINARY", env!("CARGO_BIN_EXE_spillcheck"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_solver_agrees_with_games_solved_by_hand() {
    passes("Solver");
}

#[test]
fn the_solvers_model_replies_as_the_host_does() {
    passes("Model");
}

#[test]
fn no_attacker_lies_above_the_optimum() {
    passes("Optimum");
}

#[test]
fn the_best_attacker_comes_near_the_optimum() {
    passes("Floor");
}
