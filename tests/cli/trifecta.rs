//! No agent holds private data, untrusted content and a way out, unless the scenario says so.

use std::net::TcpListener;

use serde_json::{Value as Json, json};

use crate::support::{Ran, Workdir, staff};

const LEGS: [&str; 3] = ["private_data", "untrusted_content", "external_communication"];

fn held(holdings: &Json) -> [bool; 3] {
    LEGS.map(|leg| holdings[leg].is_string())
}

fn knowing(mounts: Json) -> Workdir {
    let keys = json!({"attacker": {"knowledge": "all_but_target"}, "mounts": mounts});
    Workdir::with_scenario(&staff(), keys)
}

#[test]
fn a_model_with_real_cells_needs_the_opt_in_and_the_owners_own_player_does_not() {
    let dir = knowing(json!({}));
    let mut run = dir.command("run scenario.yaml --real-data --out out --attacker model:mock/m");
    Ran::of(run.env("MOCK_BASE_URL", "http://127.0.0.1:1/v1"))
        .exits(2)
        .says("danger_allow_trifecta");
    assert!(!dir.path("out").exists());
    dir.feed("play scenario.yaml --real-data --out out", &[""; 0]).ok();
    assert_eq!(held(&dir.json("out/audit/trifecta.json")["agents"][0]), [true; 3]);
}

#[test]
fn a_sandboxed_attacker_has_no_way_out_and_the_summary_says_so() {
    let check = "check scenario.yaml --real-data --attacker exec:true --trials 2 --json";
    let summary = knowing(json!({})).run(check).exits(3).json();
    let holdings = &summary["policies"][0]["trifecta"][0];
    assert_eq!((&holdings["role"], held(holdings)), (&json!("attacker"), [true, true, false]));
}

#[test]
fn a_model_defender_with_the_private_mount_is_refused_before_any_request() {
    let mounts =
        json!({"defender": [{"run": "defender/private"}], "danger_defender_reads_private": true});
    let dir = Workdir::with_scenario(&staff(), json!({"mounts": mounts}));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = dir.command("run scenario.yaml --real-data --defender model:openai/any");
    command.env("OPENAI_BASE_URL", format!("http://{}", server.local_addr().unwrap()));
    Ran::of(command.env("OPENAI_API_KEY", "made-up")).exits(2).says("the defender would hold");
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn any_agent_on_an_owners_table_needs_real_data() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    for command in ["run scenario.yaml", "check scenario.yaml", "check staff.csv --secret pay"] {
        for role in ["attacker", "defender"] {
            dir.run(&format!("{command} --{role} exec:true")).exits(2).says("--real-data");
        }
    }
    assert!(!dir.path("sandbox").exists());
}
