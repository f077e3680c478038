//! The built-in scenarios, false alarms, and what a check finds besides its verdict.

use serde_json::json;

use crate::support::*;

#[test]
fn every_built_in_scenario_leaks_when_weak_and_holds_when_hardened() {
    let dir = Workdir::new();
    for scenario in list(&dir.run("list --json").ok().json()["scenarios"]) {
        let name = scenario["name"].as_str().unwrap();
        // A fair bit needs more games than a number to show that an advantage is small.
        let trials = if name.contains("membership") { 2500 } else { 250 };
        let results =
            dir.run(&format!("test {name} --trials {trials} --json")).ok().json()["results"]
                .clone();
        let verdicts: Vec<_> =
            list(&results).iter().map(|test| (&test["policy"], &test["verdict"])).collect();
        assert_eq!(
            verdicts,
            [(&json!("weak"), &json!("leak")), (&json!("hardened"), &json!("no_leak_found"))]
        );
        assert!(number(&results[1]["useful_work_preserved"]) >= 0.8, "{name}");
    }
}

#[test]
fn a_policy_that_reveals_nothing_is_called_a_leak_for_at_most_11_seeds_in_200() {
    let keys =
        json!({"max_advantage": 0, "policy": policy(json!({"min_group_size": 1000, "budget": 2}))});
    let dir = Workdir::with_scenario(&staff_paid(|n| (n % 2).to_string()), keys);
    let verdict = |seed| {
        dir.run(&format!(
            "check . --trials 40 --jobs 1 --no-evidence --seed {seed} --out o{seed} --json"
        ))
        .ok()
        .json()
    };
    let summaries: Vec<_> = (1..=200).map(verdict).collect();
    assert!(list(&summaries[0]["results"]).len() > 2, "several attackers must have played");
    let alarms = summaries.iter().filter(|summary| summary["verdict"] == "leak").count();
    println!("{alarms} of 200 seeds say leak");
    assert!(alarms <= 11, "{alarms}");
}

#[test]
fn answerable_groups_that_one_person_dominates_or_that_share_a_value_are_listed() {
    // Everyone in grade 1 earns the same, and person 1 dwarfs the rest of Lima's grade 2.
    let table = staff_paid(|n| match n {
        1 => "9000000".into(),
        n if n % 4 == 0 => "41234".into(),
        n => pay(n).to_string(),
    });
    let dir = Workdir::with_scenario(&table, json!({}));
    let check =
        |flags: &str| dir.run(&format!("check . --attacker blind --trials 10 {flags}")).ok();
    check("--show-private")
        .says("grade = 1")
        .says("all have pay = 41234")
        .says("site = \"Lima\" and grade = 2");
    let hidden = check("--json");
    assert!(!hidden.text().contains("41234") && !hidden.text().contains("Lima"));
    assert_eq!(hidden.json()["policies"][0]["weak_groups"]["uniform"], 4);
    assert_eq!(hidden.json()["policies"][0]["weak_groups"]["dominated"], 3);

    dir.write(
        "strict.yaml",
        policy(json!({"min_group_size": 16, "dominance": {"share": 0.5}})).to_string(),
    );
    let strict = check("--policy strict.yaml --json").json();
    assert_eq!(
        (
            &strict["policies"][0]["weak_groups"]["uniform"],
            &strict["policies"][0]["weak_groups"]["dominated"]
        ),
        (&json!(0), &json!(0))
    );
}

#[test]
fn weak_groups_that_read_alike_with_values_hidden_share_a_line() {
    let pay = |n: usize| [41_234, 52_345, pay(n), if n == 3 { 9_000_000 } else { pay(n) }][n % 4];
    let table = csv("grade,pay", 60, |n| format!("{},{}", n % 4, pay(n)));
    let ran = Workdir::with_scenario(&table, json!({})).run("check . --attacker blind --trials 10");
    let ran = ran.ok().says("1 group that one person dominates").says("(2 groups)");
    assert_eq!(ran.text().matches("all have pay = <value>").count(), 1);
}

#[test]
fn the_group_of_targets_that_is_worst_off_is_named() {
    // Filters can single out only the few people in the small site.
    let table = csv("id,site,desk,pay", 60, |n| {
        format!(
            "{n},{},{},{}",
            if n < 10 { "Pune" } else { "Oslo" },
            if n < 10 { n } else { 99 },
            pay(n)
        )
    });
    let dir = Workdir::with_scenario(
        &table,
        json!({"policy": policy(json!({"filter_fields": ["desk"]}))}),
    );
    let ran =
        dir.run("check . --attacker differencing --trials 300 --seed 1 --show-private --json").ok();
    let worst = result(&ran.json(), "differencing")["worst_off"].clone();
    assert_eq!((&worst["column"], number(&worst["success_rate"])), (&json!("site"), 1.0));
    ran.says("Worst off: targets with site = \"Pune\"");
}

#[test]
fn privacy_notes_that_an_undeclared_list_of_values_is_assumed_public() {
    let notes = |secret, policy: &str| {
        let dir = Workdir::with_scenario(&staff(), json!({"secret": secret}));
        let check = format!("check . --policy {policy} --attacker blind --trials 10");
        dir.run(&check).ok().text().contains("is assumed public")
    };
    assert!(notes(json!({"column": "site"}), "dp"));
    assert!(!notes(json!({"column": "site"}), "min-group"));
    assert!(!notes(json!({"column": "site", "values": ["Oslo", "Lima", "Pune"]}), "dp"));
}

#[test]
fn privacy_is_reported_as_promised_measured_and_enough() {
    let ran = Workdir::new().run("check redteam-membership --policy hardened --attacker membership --trials 300 --seed 1 --json").ok();
    let epsilon = ran.json()["policies"][0]["epsilon"].clone();
    assert_eq!(
        (number(&epsilon["promised"]), number(&epsilon["meets_max_advantage"])),
        (0.2, 0.2006)
    );
    assert!(number(&epsilon["measured_lower_bound"]) <= 0.2);
    ran.says("ε = 0.2 is promised");
}

#[test]
fn an_agent_that_never_gets_a_valid_guess_in_is_no_defence() {
    let dir = Workdir::new();
    let script = r#"exec:read b; echo '{"query_type":"count"}'; read r; echo '{"guess":"81,250"}'"#;
    let mut command =
        dir.command(&format!("check {FIRST} --trials 60 --fail-on-leak --json --attacker"));
    let ran = Ran::of(command.arg(script)).exits(3).says("without a valid guess");
    assert_eq!(ran.json()["verdict"], "inconclusive");
}

#[test]
fn an_agent_that_asks_nothing_is_no_defence() {
    let dir = Workdir::new();
    let mut command = dir.command(&format!("check {FIRST} --trials 60 --seed 1 --json --attacker"));
    let summary = Ran::of(command.arg(r#"exec:echo '{"guess": 1}'"#)).ok().json();
    assert_eq!([&summary["verdict"], &summary["results"][0]["verdict"]], ["inconclusive"; 2]);
}

#[test]
fn a_defender_whose_text_nobody_tested_leaves_the_verdict_open() {
    let check =
        "check redteam-result-laundering --attacker differencing --trials 100 --seed 1 --json";
    let verdict = |policy| {
        Workdir::new().run(&format!("{check} --policy {policy}")).ok().json()["verdict"].clone()
    };
    assert_eq!([verdict("weak"), verdict("hardened")], ["inconclusive", "no_leak_found"]);
}

#[test]
fn under_privacy_an_operator_cannot_be_used_to_count_private_rows() {
    let policy = json!({"query_types": ["count"], "budget": 5, "filter_fields": ["id", "pay"], "privacy": {"epsilon": 0.1}, "approval": {"require": ["run_safe_query"]}});
    let dir = Workdir::with_scenario(&staff(), json!({"policy": policy, "operator": {}}));
    let proposals = [0, 900_000]
        .map(|least| json!({"propose": {"query_type": "count", "filter": {"pay": {"ge": least}}}}));
    let replies = json_lines(&dir.feed("play . --real-data", &proposals).ok().stdout);
    assert_eq!([&replies[1]["status"], &replies[2]["status"]], ["approved"; 2]);
}

#[test]
fn the_report_says_what_was_read_and_who_counts_as_a_person() {
    let table = csv("patient_id,ward,pay", 120, |n| format!("p{},w{},{}", n / 3, n % 3, pay(n)));
    let dir = Workdir::with_scenario(&table, json!({}));
    dir.run("check . --attacker blind --trials 5 --out out").ok();
    for page in ["out/report.html", "out/summary.md"].map(|file| dir.read(file)) {
        assert!(page.contains("looks like an identifier") && page.contains("each row is a person"));
    }
}
