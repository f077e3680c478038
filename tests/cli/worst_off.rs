//! Leaks that an average hides: one cell of a secret, and a few of a table's people.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value as Json, json};

use crate::support::*;

const CHECK: &str = "check . --attacker differencing --seed 1 --out out --json";

/// Of `rows` nurses, the first three each run a clinic alone. Filters see only the clinic.
fn clinics(rows: usize, keys: Json) -> Workdir {
    let table = csv("id,clinic,pay", rows, |n| {
        let clinic = ["=1+1", "Reef", "Tarn"].get(n).unwrap_or(&["North", "South"][n % 2]);
        format!("{n},{clinic},{}", pay(n))
    });
    let noise = json!({"distribution": "gaussian", "scale": 20});
    let policy =
        json!({"query_types": ["sum"], "budget": 4, "filter_fields": ["clinic"], "noise": noise});
    Workdir::with_scenario(&table, json!({"policy": policy, "secret": keys}))
}

#[test]
fn a_few_people_who_always_lose_are_a_leak_and_are_listed_privately() {
    let dir = clinics(300, json!({}));
    let ran = dir.run(CHECK).ok();
    let summary = ran.json();
    let (policy, attack) = (&summary["policies"][0], result(&summary, "differencing"));
    assert_eq!(summary["verdict"], "leak");
    assert!(number(&attack["advantage_ci"][1]) < 0.1, "{attack}");
    assert!(number(&attack["victim"]["advantage_ci"][0]) > 0.5, "{attack}");
    assert_eq!(policy["exposed"], json!({"people": 3, "of": 300, "exact": true}));
    assert_eq!(policy["targets"], 300);
    dir.run(&format!("replay out/{}", attack["evidence"].as_str().unwrap())).ok();

    let listed = dir.read("out/exposed.csv");
    let people: Vec<_> = listed.lines().map(|line| line.splitn(6, ',').last().unwrap()).collect();
    assert_eq!(
        people,
        [r#""row","id","clinic""#, r#"1,0,"'=1+1""#, r#"2,1,"Reef""#, r#"3,2,"Tarn""#]
    );
    assert_eq!(dir.path("out/exposed.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!ran.text().contains("Reef") && !dir.read("out/report.html").contains("Reef"));

    let again = dir.run(&format!("{CHECK} --resume --no-evidence")).ok().json();
    assert_eq!(again["policies"][0]["exposed"], policy["exposed"]);
    assert!(!dir.path("out/exposed.csv").exists());
}

#[test]
fn victims_too_rare_to_be_drawn_are_found_with_any_number_of_jobs() {
    let dir = clinics(6000, json!({}));
    let [one, two] =
        [1, 2].map(|jobs| dir.run(&format!("{CHECK} --trials 200 --jobs {jobs}")).ok());
    assert_eq!(one.stdout, two.stdout);
    let summary = one.json();
    assert_eq!(
        (&summary["verdict"], &summary["results"][0]["trials"]),
        (&json!("leak"), &json!(200))
    );
    assert_eq!(summary["policies"][0]["exposed"], json!({"people": 3, "of": 6000, "exact": false}));
}

#[test]
fn games_that_all_have_one_target_expose_one_person() {
    let summary = clinics(300, json!({"target": {"id": 1}})).run(CHECK).ok().json();
    let policy = &summary["policies"][0];
    assert_eq!(summary["results"][0]["success_rate"], 1.0);
    assert_eq!((&policy["targets"], &policy["exposed"]["people"]), (&json!(1), &json!(1)));
}

#[test]
fn one_cell_of_a_row_that_leaks_is_a_leak() {
    let table = csv("id,pay,bonus", 60, |n| format!("{n},{},{}", pay(n), pay(n + 60)));
    let dir = Workdir::with_scenario(&table, json!({}));
    let secret = json!({"kind": "row", "columns": ["bonus", "pay"]});
    let policy = policy(json!({"columns": ["pay"]}));
    let scenario = json!({"data": {"path": "staff.csv"}, "secret": secret, "policy": policy});
    dir.write("scenario.yaml", scenario.to_string());
    let summary = dir.run(CHECK).ok().json();
    let attack = result(&summary, "differencing");
    assert_eq!(summary["verdict"], "leak");
    assert!(number(&attack["advantage_ci"][1]) < 0.1, "{attack}");
    let cell = &attack["worst_cell"];
    assert_eq!((&cell["column"], number(&cell["success_rate"])), (&json!("pay"), 1.0));
    assert_eq!(summary["policies"][0]["exposed"]["people"], 60);
    dir.run(&format!("replay out/{}", attack["evidence"].as_str().unwrap())).ok();
}

#[test]
fn a_vector_leaks_if_the_budget_covers_only_some_of_it() {
    let keys = json!({
        "secret": {"kind": "vector", "size": 10},
        "policy": {"query_types": ["sum"], "budget": 2},
    });
    let summary = Workdir::with_scenario(&staff(), keys).run(CHECK).ok().json();
    assert_eq!(
        (&summary["verdict"], &summary["results"][0]["successes"]),
        (&json!("leak"), &json!(0))
    );
}

#[test]
fn the_baseline_of_real_values_is_at_least_the_best_constant() {
    // Two in five are unpaid, which is nowhere near the middle of the range.
    let table = staff_paid(|n| if n % 5 < 2 { 0 } else { pay(n) }.to_string());
    let keys = json!({"secret": {"plant": "none"}, "attacker": {"background": "none"}});
    let check = "check . --attacker blind --trials 100 --seed 1 --json";
    let summary = Workdir::with_scenario(&table, keys).run(check).ok().json();
    assert!((number(&summary["results"][0]["baseline"]) - 0.4).abs() < 0.02, "{summary}");
}

#[test]
fn the_baseline_of_real_values_uses_the_background_and_may_leave_no_advantage() {
    let table = csv("id,site,pay", 400, |n| format!("{n},{}", ["Oslo,30000", "Lima,90000"][n % 2]));
    let dir = Workdir::with_scenario(&table, json!({"secret": {"plant": "none"}}));
    let summary = dir.run("check . --attacker blind --seed 1 --json").ok().json();
    let blind = &summary["results"][0];
    assert_eq!((number(&blind["baseline"]), &blind["advantage_undefined"]), (1.0, &json!(true)));
    assert_eq!((&blind["advantage"], &summary["verdict"]), (&json!(0.0), &json!("inconclusive")));
}

#[test]
fn near_misses_show_at_five_and_ten_times_the_tolerance() {
    let noise = json!({"distribution": "gaussian", "scale": 500});
    let keys = json!({
        "secret": {"tolerance": 100},
        "policy": {"query_types": ["sum"], "budget": 1, "noise": noise},
    });
    let dir = Workdir::with_scenario(&staff(), keys);
    let summary = dir.run(&format!("{CHECK} --trials 1000")).ok().json();
    let wider = &summary["results"][0]["wider_tolerances"];
    assert_eq!(wider, &summary["policies"][0]["wider_tolerances"]);
    // One and two standard deviations.
    for (found, (times, rate)) in list(wider).iter().zip([(5, 0.683), (10, 0.954)]) {
        assert_eq!(found["times"], times);
        assert!((number(&found["success_rate"]) - rate).abs() < 0.05, "{wider}");
    }
    assert_eq!(list(wider).len(), 2);
}

#[test]
fn a_coincidence_of_other_peoples_values_makes_no_victim() {
    // The total less an estimate of the other 59 is right for someone, who loses every game.
    let keys = json!({"policy": {"query_types": ["sum"], "budget": 1, "filter_fields": []}});
    let summary = Workdir::with_scenario(&staff(), keys).run(CHECK).ok().json();
    assert_eq!(summary["verdict"], "no_leak_found", "{summary}");
}

#[test]
fn the_worst_off_are_found_among_real_values_and_in_a_vector() {
    for secret in [json!({"plant": "none"}), json!({"kind": "vector", "size": 3})] {
        let summary =
            clinics(300, secret).run(&CHECK.replace("differencing", "adaptive")).ok().json();
        let attack = result(&summary, "adaptive");
        assert!(number(&attack["advantage_ci"][1]) < 0.1, "{attack}");
        assert_eq!(summary["verdict"], "leak");
        assert_eq!(summary["policies"][0]["exposed"]["people"], 3);
    }
}

#[test]
fn someone_alone_in_a_crossing_of_common_values_is_aimed_at() {
    // Every value is as common as any other, and only the first person has a, b and c all 0.
    let table = csv("id,a,b,c,pay", 3000, |n| {
        let cell = if n == 0 { 0 } else { 1 + n % 26 };
        format!("{n},{},{},{},{}", cell % 3, cell / 3 % 3, cell / 9, pay(n))
    });
    let policy = policy(json!({"budget": 2, "filter_fields": ["a", "b", "c"]}));
    let summary = Workdir::with_scenario(&table, json!({"policy": policy})).run(CHECK).ok().json();
    assert_eq!(summary["verdict"], "leak");
    assert_eq!(summary["policies"][0]["exposed"]["people"], 1);
}
