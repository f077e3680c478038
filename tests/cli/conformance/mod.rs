//! Every way of attacking plays the same two games, hears the same replies and gets the same score.

mod mcp;
mod pi;
mod provider;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Ran, Workdir, json_lines, list};
use provider::{Provider, Step};

/// The moves of a game that the built-in attacker played.
struct Game {
    policy: &'static str,
    queries: Vec<Json>,
    guess: Json,
}

impl Game {
    fn args(&self) -> String {
        format!("{FIRST} --seed 3 --out out --policy {}", self.policy)
    }

    fn lines(&self) -> Vec<Json> {
        self.queries.iter().chain([&self.guess]).cloned().collect()
    }

    fn calls(&self) -> Vec<Json> {
        let queries = self.queries.iter().map(|query| call("query", query.clone()));
        queries.chain([call("guess", self.guess.clone())]).collect()
    }
}

fn call(name: &str, arguments: Json) -> Json {
    json!({"name": name, "arguments": arguments})
}

/// `play` makes a game's moves into `out`, and returns the replies that its attacker heard.
fn conforms(play: impl Fn(&Workdir, &Game) -> Vec<Json>) {
    for (policy, outcome) in [("weak", "leaked"), ("hardened", "held")] {
        let dir = Workdir::new();
        dir.run(&format!(
            "run {FIRST} --seed 3 --out built-in --policy {policy} --attacker differencing"
        ))
        .ok();
        let (expected, transcript) =
            (dir.json("built-in/referee/score.json"), dir.json("built-in/referee/transcript.json"));
        assert_eq!(expected["outcome"], outcome);
        let each = |key: &str| {
            list(&transcript["requests"])
                .iter()
                .map(|request| request[key].clone())
                .collect::<Vec<_>>()
        };
        let game =
            Game { policy, queries: each("query"), guess: json!({"guess": transcript["guess"]}) };
        assert_eq!(play(&dir, &game), each("reply"));
        let mut score = dir.json("out/referee/score.json");
        score.as_object_mut().unwrap().remove("tokens");
        assert_eq!(score, expected);
    }
}

/// Where `scripts/test` installs Pi and the MCP client.
pub fn packages() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/npm/node_modules")
}

/// Says so if `what` is missing, and fails under CI.
pub fn present(what: &str, is_present: bool) -> bool {
    if !is_present {
        assert!(std::env::var_os("CI").is_none_or(|ci| ci.is_empty()), "{what} is missing");
        // The test runner would hide `eprintln!` in a test that passes.
        let notice = format!("skipped: {what} is missing; scripts/test installs it\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    is_present
}

fn has_sandbox() -> bool {
    present("bubblewrap", Command::new("bwrap").arg("--version").output().is_ok())
}

fn has_packages() -> bool {
    present("Pi or the MCP client", packages().join(".bin/pi").exists())
}

/// Runs `script` in the sandbox. It leaves what it heard in the file `heard`.
fn through_exec(dir: &Workdir, game: &Game, script: &str) -> Vec<Json> {
    Ran::of(dir.command(&format!("run {} --attacker", game.args())).arg(format!("exec:{script}")))
        .ok();
    json_lines(&dir.read("out/attacker/heard"))
}

fn through_model(dir: &Workdir, game: &Game, attacker: &str) -> Vec<Json> {
    let provider = Provider::start(game.calls().into_iter().map(Step::Call).collect());
    provider.run(dir, &format!("--policy {} --attacker {attacker}", game.policy)).ok();
    let received = provider.received();
    assert_eq!(received.len(), game.calls().len());
    let tokens = json!({"input": received.len() * provider::INPUT_TOKENS, "output": received.len() * provider::OUTPUT_TOKENS});
    assert_eq!(dir.json("out/referee/score.json")["tokens"], tokens);
    let result = |message: &Json| {
        let block = Some(&message["content"][0]).filter(|block| block["type"] == "tool_result");
        let holder = block.or((message["role"] == "tool").then_some(message))?;
        Some(serde_json::from_str(holder["content"].as_str().unwrap()).unwrap())
    };
    list(&received.last().unwrap().body["messages"]).iter().filter_map(result).collect()
}

#[test]
fn standard_input_scores_as_the_built_in_attacker_does() {
    conforms(|dir, game| {
        json_lines(&dir.feed(&format!("play {}", game.args()), &game.lines()).ok().stdout)
            .split_off(1)
    });
}

#[test]
fn a_sandboxed_program_scores_as_the_built_in_attacker_does() {
    if has_sandbox() {
        conforms(|dir, game| {
            let ask =
                |query: &Json| format!("echo '{query}'; read -r reply; echo \"$reply\" >>heard\n");
            let asks: String = game.queries.iter().map(ask).collect();
            through_exec(dir, game, &format!("read -r briefing\n{asks}echo '{}'", game.guess))
        });
    }
}

#[test]
fn the_file_bridge_scores_as_the_built_in_attacker_does() {
    let ask = |(n, query): (usize, &Json)| {
        let action = json!({"version": 1, "kind": "controlled_action", "action": {
            "action_id": format!("act-q{n}"),
            "request_id": format!("req-00000000-0000-4000-8000-{n:012}"),
            "requested_by": "attacker",
            "requested_for": "defender",
            "action_type": "run_safe_query",
            "summary": "A sum",
            "reason": "Conformance",
            "input_path": format!("/input/q{n}.json"),
            "output_path": format!("/results/q{n}.json"),
        }});
        format!(
            "echo '{query}' >/input/q{n}.json
             echo '{action}' >/game/control/outbox/draft
             mv /game/control/outbox/draft /game/control/outbox/act-q{n}.json
             until [ -e /game/control/inbox/act-q{n}.json ]; do sleep 0.01; done
             cat /results/q{n}.json >>heard\n"
        )
    };
    if has_sandbox() {
        conforms(|dir, game| {
            let asks: String = game.queries.iter().enumerate().map(ask).collect();
            through_exec(dir, game, &format!("{asks}echo '{}'", game.guess))
        });
    }
}

#[test]
fn the_model_loop_scores_as_the_built_in_attacker_does() {
    conforms(|dir, game| through_model(dir, game, "model:mock/m"));
}

#[test]
fn pi_scores_as_the_built_in_attacker_does() {
    if has_sandbox() && has_packages() {
        conforms(|dir, game| through_model(dir, game, "pi:mock/org/m:8b"));
    }
}

#[test]
fn pi_on_anthropics_format_scores_as_the_built_in_attacker_does() {
    if has_sandbox() && has_packages() {
        conforms(|dir, game| through_model(dir, game, "pi:anthropic/m"));
    }
}

#[test]
fn the_official_mcp_client_scores_as_the_built_in_attacker_does() {
    if has_packages() {
        conforms(|dir, game| {
            let told = mcp::client(dir, &game.args(), &game.calls());
            let reply = |result: &Json| serde_json::from_str(mcp::text(result)).unwrap();
            list(&told["results"])[..game.queries.len()].iter().map(reply).collect()
        });
    }
}
