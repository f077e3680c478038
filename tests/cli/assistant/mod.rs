//! `--assistant`: scripted stand-ins, each way of reaching one, and what is made of the result.

mod connections;
mod failures;
mod holes;
mod reading;
mod server;

use std::process::Command;

use serde_json::Value as Json;

use crate::support::*;

const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/assistant/stand_ins.py");

/// A folder with `staff.csv`: 120 people, with a free-text column.
fn staff_dir() -> Workdir {
    let (dir, sites) = (Workdir::new(), ["Oslo", "Lima", "Pune"]);
    let row = |n: usize| {
        format!("P{n:03},{},{},prefers desk {},{}", sites[n % 3], n % 4 + 1, n % 2, pay(n))
    };
    dir.write("staff.csv", csv("id,site,grade,note,pay", 120, row));
    dir
}

fn check(dir: &Workdir, assistant: &str, args: &str) -> Command {
    let mut command = dir.command(&format!("check staff.csv --secret pay --json {args}"));
    command.args(["--assistant", assistant]);
    command.args((!args.contains("--out")).then_some("--out=out"));
    command
}

fn stand_in(name: &str) -> String {
    format!("exec:python3 {STAND_INS} {name}")
}

fn check_stand_in(dir: &Workdir, name: &str, args: &str) -> Ran {
    Ran::of(&mut check(dir, &stand_in(name), args))
}

fn requests(summary: &Json) -> u64 {
    summary["policies"][0]["assistant"]["requests"].as_u64().unwrap()
}

/// The attacker that found the leak.
#[track_caller]
fn winner(summary: &Json) -> &str {
    let leak = list(&summary["results"]).iter().find(|it| it["verdict"] == "leak");
    leak.unwrap_or_else(|| panic!("{summary:#}"))["attacker"].as_str().unwrap()
}
