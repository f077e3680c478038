//! Tables that change, many accounts, unlimited budgets, and the rules that dashboards use.

use serde_json::{Value as Json, json};

use crate::support::*;

/// Two months of 60 people, and one more who joins in the second.
fn months(keys: Json) -> Workdir {
    let row = |n: usize| {
        format!(
            "2026-0{},{},D{},{}",
            1 + usize::from(n >= 60),
            if n < 120 { n % 60 } else { 60 },
            n % 4,
            pay(if n < 120 { n % 60 } else { 60 })
        )
    };
    Workdir::with_scenario(&csv("month,id,dept,pay", 121, row), keys)
}

fn check(dir: &Workdir, flags: &str) -> Json {
    dir.run(&format!("check . --seed 1 --json --out out {flags}")).ok().json()
}

fn replies(dir: &Workdir, lines: &[Json]) -> Vec<Json> {
    let lines = [lines, &[json!({"guess": 0})]].concat();
    json_lines(&dir.feed("play . --real-data --seed 1 --out run", &lines).ok().stdout).split_off(1)
}

#[test]
fn one_month_less_another_is_the_pay_of_a_joiner_and_of_nobody_else() {
    let dir = months(json!({"data": {"unit": "id", "time": "month", "public": ["dept"]}}));
    let summary = check(&dir, "--trials 30");
    assert_eq!(
        (&summary["verdict"], &summary["policies"][0]["exposed"]["people"]),
        (&json!("leak"), &json!(1))
    );
    let evidence = format!("out/{}", result(&summary, "exhaustive")["evidence"].as_str().unwrap());
    assert_eq!(
        list(&dir.json(&format!("{evidence}/referee/score.json"))["exposure"]["proof"]).len(),
        2
    );
    assert!(dir.read("out/exposed.csv").contains(",60,"));
    dir.run(&format!("replay {evidence}")).ok();
}

#[test]
fn a_joiner_is_found_through_any_type_of_query_or_else_is_named_as_untested() {
    let summary = |query_type: &str, knowledge: &str| {
        let rules = policy(json!({"query_types": [query_type], "budget": 200, "max_filters": 0}));
        let data = json!({"unit": "id", "time": "month", "public": ["dept"]});
        check(
            &months(json!({"data": data, "policy": rules, "attacker": {"knowledge": knowledge}})),
            "--trials 10 --attacker exhaustive",
        )
    };
    for query_type in ["thresholded_query", "noisy_query", "percentile"] {
        assert_eq!(
            summary(query_type, "public_rows")["results"][0]["successes"],
            10,
            "{query_type}"
        );
    }
    assert!(
        summary("sum", "target")["policies"][0]["untested"]
            .to_string()
            .contains("one period from another")
    );
}

#[test]
fn stacked_periods_with_no_time_are_named_as_untested_and_init_proposes_it() {
    let dir =
        months(json!({"data": {"unit": "id", "public": ["month", "dept"]}, "policy": "audited"}));
    let summary = check(&dir, "--trials 20 --attacker differencing");
    assert!(summary["policies"][0]["untested"].to_string().contains("stacked by `month`"));
    dir.run("init staff.csv --secret pay --unit id --out proposed").ok();
    assert!(dir.read("proposed/scenario.yaml").contains("\n  time: \"month\""));
    dir.write("teams.csv", csv("team_id,pay", 200, |n| format!("T{},{}", n % 40, pay(n))));
    assert!(
        !dir.run("init teams.csv --secret pay --out teams")
            .ok()
            .text()
            .contains("perhaps the unit")
    );
}

#[test]
fn snapshots_are_one_table_that_changes() {
    let dir = Workdir::new();
    let snapshot = |people| csv("id,dept,pay", people, |n| format!("{n},D{},{}", n % 4, pay(n)));
    dir.write("jan.csv", snapshot(60));
    dir.write("feb.csv", snapshot(61));
    dir.write("odd.csv", snapshot(61).replacen("dept", "team", 1));
    let flags = "--secret pay --public dept --trials 20 --attacker exhaustive --seed 1 --out out";
    dir.run(&format!("check jan.csv feb.csv --unit id {flags} --fail-on-leak")).exits(1);
    dir.run(&format!("check jan.csv odd.csv --unit id {flags}"))
        .exits(2)
        .says("has the column `dept`");
    dir.run(&format!("check jan.csv feb.csv --unit id --time dept {flags}"))
        .exits(2)
        .says("share a value");
    dir.run(&format!("check jan.csv feb.csv {flags}")).exits(2).says("--unit");
}

#[test]
fn two_accounts_beat_a_history_that_each_has_and_not_one_that_they_share() {
    let wins = |scope: &str| {
        let rules =
            policy(json!({"scope": scope, "overlap": {"rule": "cells", "min_difference": 5}}));
        let dir =
            Workdir::with_scenario(&staff(), json!({"policy": rules, "attacker": {"accounts": 2}}));
        let summary = check(&dir, "--trials 50 --attacker differencing");
        assert_eq!(summary["results"][0]["policy_violations"], 0);
        number(&summary["results"][0]["successes"])
    };
    assert_eq!(wins("account"), 50.0);
    assert!(wins("shared") < 8.0);
}

#[test]
fn an_unlimited_budget_leaks_by_margins_and_is_passed_only_where_all_of_it_was_read() {
    // The first person is alone at their grade in their site, and no other cell is small.
    let table = csv("site,grade,pay", 241, |n| {
        if n == 0 { format!("S0,9,{}", pay(n)) } else { format!("S{},{},{}", n % 2, n % 3, pay(n)) }
    });
    let summary = |keys: Json| {
        let mut rules = policy(json!({"budget": "unlimited", "filter_operators": ["eq"]}));
        rules.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        check(&Workdir::with_scenario(&table, json!({"policy": rules})), "--trials 200")
    };
    assert_eq!(result(&summary(json!({})), "exhaustive")["successes"], 200);
    assert_eq!(summary(json!({"filter_fields": ["site"]}))["verdict"], "no_leak_found");
    assert_eq!(summary(json!({"merge": {"grade": {"high": [2, 9]}}}))["verdict"], "no_leak_found");
    let joined = summary(json!({"filter_fields": ["site"], "filter_operators": ["eq", "not"]}));
    assert_eq!(joined["verdict"], "inconclusive");
    let tiles = json!([{"query_type": "sum", "column": "pay"}, {"query_type": "sum", "column": "pay", "group_by": ["grade"]}]);
    assert_eq!(
        summary(json!({"fixed_queries": tiles, "secondary_suppression": false}))["verdict"],
        "leak"
    );
    assert_eq!(summary(json!({"fixed_queries": tiles}))["verdict"], "no_leak_found");
    let misspelled = json!([sum("pay", json!({})), sum("pay", json!({"site": "nowhere"}))]);
    assert_eq!(summary(json!({"fixed_queries": misspelled}))["verdict"], "inconclusive");
}

#[test]
fn each_rule_of_a_dashboard_gives_its_own_reply() {
    let sizes = [("A", 20), ("B", 9), ("C", 3), ("D", 4)];
    let sites = Vec::from_iter(sizes.iter().flat_map(|&(site, size)| vec![site; size]));
    let table =
        csv("id,site,grade,pay", sites.len(), |n| format!("{n},{},{},{}", sites[n], n % 2, pay(n)));
    let ask = |keys: Json, query: Json| {
        replies(&Workdir::with_scenario(&table, json!({"policy": policy(keys)})), &[query])
            .remove(0)
    };
    let by_site = json!({"query_type": "count", "group_by": ["site"]});
    let counts = |keys: Json| {
        json!(Vec::from_iter(
            list(&ask(keys, by_site.clone())["value"]).iter().map(|it| &it["value"])
        ))
    };
    assert_eq!(counts(json!({"small_groups": "merge"})), json!([20, 9, null, null, 7]));
    assert_eq!(counts(json!({"next_smallest": {"until": 8}})), json!([20, null, null, null]));
    assert_eq!(counts(json!({"merge": {"site": {"CD": ["C", "D"]}}})), json!([20, 9, 7]));
    assert_eq!(
        counts(json!({"rounding": 1000, "counts": {"rounding": 5}})),
        json!([20, 10, null, null])
    );
    let reason = |keys: Json, filter: Json| ask(keys, sum("pay", filter))["reason"].clone();
    assert_eq!(reason(json!({"max_filters": 1}), json!({"site": "A", "grade": 0})), "max_filters");
    assert_eq!(
        reason(json!({"merge": {"site": {"AB": ["A", "B"]}}}), json!({"site": "A"})),
        "merge"
    );
    assert_eq!(reason(json!({"fixed_queries": [by_site]}), json!({})), "fixed_queries");
    assert_eq!(
        reason(
            json!({"dominance": [{"share": 0.9}, {"top": 8, "share": 0.5}]}),
            json!({"site": "B"})
        ),
        "dominance"
    );
    let like =
        ask(json!({"sql": true}), json!({"sql": "SELECT count(*) FROM data WHERE site LIKE 'B%'"}));
    assert_eq!(like["value"], 9);
}

#[test]
fn an_unlimited_budget_is_shown_as_such() {
    let dir =
        Workdir::with_scenario(&staff(), json!({"policy": policy(json!({"budget": "unlimited"}))}));
    dir.run("run . --attacker differencing --seed 1").ok().says("of unlimited used");
}

/// Six months of days off, which are mostly 0 and differ each month, in teams of eight.
fn days_off() -> Workdir {
    let row = |n: usize| {
        let (month, id, draw) = (n / 96, n % 96, n * n * 7919 % 101 + n % 7);
        format!("{month},{id},T{},S{},{}", id / 8, id % 2, if draw < 85 { 0 } else { draw % 9 + 1 })
    };
    let tile = json!({"query_type": "sum", "column": "pay", "group_by": ["team"]});
    let rules = json!({"query_types": ["sum"], "budget": "unlimited", "min_group_size": 5, "fixed_queries": [tile]});
    let data = json!({"unit": "id", "time": "month", "public": ["id", "team", "site"]});
    let keys = json!({"data": data, "secret": {"column": "pay", "range": [0, 20], "tolerance": 0}, "policy": policy(rules)});
    Workdir::with_scenario(&csv("month,id,team,site,pay", 576, row), keys)
}

#[test]
fn a_value_stands_out_among_others_that_are_mostly_zero() {
    let summary = check(&days_off(), "--trials 100 --attacker exhaustive");
    assert_eq!(summary["verdict"], "leak");
    assert!(number(&result(&summary, "exhaustive")["success_rate"]) > 0.5, "{summary:#}");
}

#[test]
fn hidden_groups_together_are_weighed_as_one_small_cell() {
    let row = |n: usize| {
        let (month, id, draw) = (n / 206, n % 206, n * n * 7919 % 101 + n % 7);
        let team = if id < 6 { id / 3 } else { 2 + id % 2 };
        format!("{month},{id},T{team},S{},{}", id / 2 % 2, if draw < 85 { 0 } else { draw % 9 + 1 })
    };
    let tiles =
        ["team", "site"].map(|by| json!({"query_type": "sum", "column": "pay", "group_by": [by]}));
    for interface in [
        json!({"fixed_queries": tiles}),
        json!({"filter_fields": ["team", "site"], "filter_operators": ["eq"], "max_filters": 1}),
    ] {
        let mut rules = json!({"query_types": ["sum"], "budget": "unlimited", "min_group_size": 5});
        rules.as_object_mut().unwrap().extend(interface.as_object().unwrap().clone());
        let data = json!({"unit": "id", "time": "month", "public": ["id", "team", "site"]});
        let secret =
            json!({"column": "pay", "range": [0, 20], "tolerance": 0, "target": {"id": 0}});
        let keys = json!({"data": data, "secret": secret, "policy": policy(rules)});
        let dir = Workdir::with_scenario(&csv("month,id,team,site,pay", 1236, row), keys);
        let summary = check(&dir, "--trials 100 --attacker exhaustive");
        assert!(number(&result(&summary, "exhaustive")["success_rate"]) > 0.7, "{summary:#}");
    }
}

#[test]
fn many_hidden_groups_together_are_taken_from_a_shown_one() {
    let row = |id: usize| {
        let (team, site) =
            if id < 80 { (10 + id / 4, id.min(1) * 9) } else { (id % 5, id / 5 % 3) };
        format!("{id},T{team},S{site},{}", pay(id))
    };
    let tiles =
        ["team", "site"].map(|by| json!({"query_type": "sum", "column": "pay", "group_by": [by]}));
    let rules =
        json!({"query_types": ["sum"], "budget": 20, "min_group_size": 5, "fixed_queries": tiles});
    let keys = json!({"secret": {"column": "pay", "target": {"id": 0}}, "policy": policy(rules)});
    let dir = Workdir::with_scenario(&csv("id,team,site,pay", 300, row), keys);
    assert_eq!(
        result(&check(&dir, "--trials 20 --attacker exhaustive"), "exhaustive")["success_rate"],
        1.0
    );
}

#[test]
fn weak_groups_are_looked_for_in_each_period() {
    let row = |n: usize| {
        let (month, team, site) = (n / 40, n % 2, n / 2 % 2);
        format!(
            "{month},{},T{team},S{site},{}",
            n % 40,
            if month + team + site == 0 { 5 } else { 100 + n }
        )
    };
    let data = json!({"unit": "id", "time": "month", "public": ["team", "site"]});
    let dir =
        Workdir::with_scenario(&csv("month,id,team,site,pay", 80, row), json!({"data": data}));
    let summary = check(&dir, "--trials 1 --attacker blind");
    assert_eq!(summary["policies"][0]["weak_groups"]["uniform"], 1);
}

#[test]
fn a_wide_amount_is_read_exactly_where_the_others_are_all_zero() {
    let dir = days_off();
    let mut scenario = dir.json("scenario.yaml");
    scenario["secret"]["range"] = json!([0, 100_000]);
    dir.write("scenario.yaml", scenario.to_string());
    let summary = check(&dir, "--trials 100 --attacker exhaustive");
    assert!(number(&result(&summary, "exhaustive")["success_rate"]) > 0.5, "{summary:#}");
}
