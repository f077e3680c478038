//! `--shard`: several processes, no coordinator, and the bytes of one machine.

use std::process::Stdio;

use serde_json::json;

use crate::support::*;

const CHECK: &str = "check . --attacker blind --attacker differencing --attacker homogeneity \
                     --policy min-group --policy audited --trials 1100 --seed 7";

/// Starts the shards at once, and returns how many games they finished.
fn shards(dir: &Workdir, command: &str, own: &[u32], count: u32) -> f64 {
    let start = |index| {
        let mut shard = dir.command(&format!("{command} --out out --json --shard {index}/{count}"));
        shard.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let finish = |shard: std::process::Child| {
        let output = shard.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        number(&serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["games"])
    };
    own.iter().map(start).collect::<Vec<_>>().into_iter().map(finish).sum()
}

#[test]
fn shards_play_each_game_once_and_resume_to_the_bytes_of_one_machine() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.run(&format!("{CHECK} --out whole")).ok();
    assert_eq!(shards(&dir, CHECK, &[1, 2, 3, 4, 5], 5), 6600.0);
    assert!(!dir.path("out/summary.json").exists() && !dir.path("out.1").exists());
    dir.run(&format!("{CHECK} --out out --resume")).ok().says("resuming after 6600 finished games");
    assert_eq!(dir.read("out/summary.json"), dir.read("whole/summary.json"));
    assert_eq!(dir.read("out/progress/games.jsonl"), "");
}

#[test]
fn what_a_lost_shard_left_undone_is_played_on_resuming() {
    let dir = Workdir::with_scenario(&staff(), json!({"secret": {"plant": "none"}}));
    dir.run(&format!("{CHECK} --out whole")).ok();
    shards(&dir, CHECK, &[1, 3], 3);
    let log = dir.read("out/progress/shard-3-of-3.jsonl");
    dir.write("out/progress/shard-3-of-3.jsonl", &log[..log.len() - 40]);
    dir.run(&format!("{CHECK} --out out --resume")).ok();
    assert_eq!(dir.read("out/summary.json"), dir.read("whole/summary.json"));
    assert_ne!(dir.read("out/progress/games.jsonl"), "");
}

#[test]
fn a_search_is_shared_out_by_target() {
    let search = format!("search {FIRST} --policy weak --targets 3 --trials 20 --seed 7");
    let (whole, dir) = (Workdir::new(), Workdir::new());
    whole.run(&format!("{search} --out out")).ok();
    assert_eq!(shards(&dir, &search, &[1], 2), 40.0);
    dir.run(&format!("{search} --out out --resume")).ok().says("resuming after 2 finished targets");
    for file in whole.files("out/attacks").into_iter().chain(["out/search.json".into()]) {
        assert_eq!(dir.read(&file), whole.read(&file), "{file}");
    }
}

#[test]
fn a_shard_moves_another_run_aside_and_refuses_a_strangers_folder() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    let check = "check . --attacker blind --trials 10";
    dir.run(&format!("{check} --seed 1 --out out")).ok();
    dir.run(&format!("{check} --seed 2 --out out --shard 1/2")).ok().says("moved the earlier run");
    assert!(dir.path("out.1/summary.json").exists());
    dir.write("notes/mine.txt", "");
    dir.run(&format!("{check} --seed 2 --out notes --shard 1/2")).exits(2).says("mine.txt");
    Ran::of(&mut dir.unseeded(&format!("{check} --shard 1/2"))).exits(2).says("--seed");
    for bad in ["0/2", "3/2", "2", "1/0"] {
        dir.run(&format!("{check} --seed 1 --shard {bad}")).exits(2).says("expected I/N");
    }
}
