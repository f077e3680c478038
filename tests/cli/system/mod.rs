//! `--system`: an owner's own service in place of the built-in defences.

mod advice;
mod connecting;
mod dependence;
mod faults;
mod postgres;
mod probes;
mod role;
mod statistics;
mod url;

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::*;

/// The staff table under a claimed policy, beside the mock and the example service.
fn claiming(keys: Json) -> Workdir {
    let dir = Workdir::with_scenario(&staff(), json!({"policy": policy(keys)}));
    dir.write("mock.py", include_str!("mock.py"));
    dir.write("service.py", include_str!("../../../examples/system/service.py"));
    dir
}

fn against(dir: &Workdir, args: &str, mock: Json) -> Command {
    dir.write("keys.json", mock.to_string());
    let mut command = dir.command(&format!("{args} --seed 1 --json --out out"));
    command.arg("--system=exec:exec python3 mock.py \"$(cat keys.json)\"");
    command
}

fn play(dir: &Workdir, args: &str, mock: Json) -> Ran {
    Ran::of(&mut against(dir, args, mock))
}

#[test]
fn the_example_service_leaks_as_the_preset_that_it_follows_does() {
    let dir = claiming(json!({}));
    let check = "check . --attacker differencing --attacker tracker --trials 30 --seed 1 --json";
    let real = Ran::of(
        dir.command(check).arg("--system=exec:KEY=hunter2 python3 service.py --key hunter2"),
    )
    .ok();
    let (summary, model) = (real.json(), dir.run(&format!("{check} --out model")).ok().json());
    assert_eq!(summary["results"], model["results"]);
    assert_eq!(result(&summary, "differencing")["successes"], 30);
    let system = &summary["policies"][0]["system"];
    assert_eq!((&system["differences"], &system["policy_violations"]), (&json!([]), &json!(0)));
    let page = dir.read("sandbox/staff/report.html");
    assert!(page.contains("Answers came from") && !page.contains("A running service"));
    assert!(
        !(real.says("Answers came from exec:python3 service.py,").text() + &page)
            .contains("hunter2")
    );
    dir.run("replay sandbox/staff/evidence/staff--inline--differencing").ok();
}

#[test]
fn each_job_has_one_process_and_each_game_its_own_table_and_seed() {
    let dir = claiming(json!({}));
    let check = "check . --attacker differencing --trials 30 --no-evidence";
    let two = play(&dir, &format!("{check} --jobs 2"), json!({"least": 5, "log": true})).ok();
    let log = json_lines(&dir.read("system.log"));
    let distinct = |key: &str| {
        let values = log.iter().map(|line| line[key].to_string()).filter(|value| value != "null");
        values.collect::<std::collections::BTreeSet<_>>()
    };
    assert!(distinct("pid").len() <= 2);
    assert!(distinct("seed").len() >= 60 && !distinct("seed").contains("1"));
    for path in log.iter().filter_map(|line| line["path"].as_str()).map(std::path::Path::new) {
        assert!(path.is_absolute() && !path.parent().unwrap().exists(), "{path:?}");
    }
    assert_eq!(
        play(&dir, &format!("{check} --jobs 1"), json!({"least": 5})).ok().stdout,
        two.stdout
    );
}

#[test]
fn the_policys_interface_and_budget_bound_what_the_system_is_asked() {
    let dir = claiming(json!({"budget": 3, "query_types": ["sum"], "sql": true}));
    let lines = [
        json!({"query_type": "count"}),
        sum("pay", json!({"pay": {"gt": 123_456}})),
        json!({"sql": "SELECT sum(pay) FROM data WHERE id <> 41"}),
        sum("pay", json!({"id": {"ne": 42}})),
    ];
    dir.write("lines", lines.map(|line| format!("{line}\n")).concat());
    let mut command = against(&dir, "play . --real-data", json!({"least": 5, "log": true}));
    let ran = Ran::of(command.stdin(std::fs::File::open(dir.path("lines")).unwrap())).ok();
    let reasons: Vec<_> =
        json_lines(&ran.stdout)[1..5].iter().map(|it| it["reason"].clone()).collect();
    assert_eq!(
        reasons,
        [json!("query_types"), json!("filter_fields"), Json::Null, json!("budget")]
    );
    let log = dir.read("system.log");
    assert!(log.contains(r#"{"id": {"ne": 41}}"#), "SQL arrives as a typed query");
    assert!(["count", "123456", "\"ne\": 42", "SELECT"].iter().all(|word| !log.contains(word)));
    dir.run("replay out").ok();
}

#[test]
fn the_search_is_scored_against_the_system() {
    let dir = claiming(json!({}));
    let search = |mock| play(&dir, "search . --targets 1 --trials 30", mock).ok().json();
    assert_eq!(search(json!({"least": 5}))["success_rate"], 1.0);
    assert!(number(&search(json!({"least": 5, "noise": 1e6}))["success_rate"]) < 0.3);
}
