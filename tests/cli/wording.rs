//! How a result reads, in each of its views.

use serde_json::{Value as Json, json};

use crate::support::{Workdir, csv, pay, policy, staff};

/// The terminal, the page, the Markdown and the JUnit file of one check.
fn views(dir: &Workdir, flags: &str) -> [String; 4] {
    let ran = dir.run(&format!("check . --seed 1 --out out --junit junit.xml {flags}")).ok();
    let [page, markdown, junit] =
        ["out/report.html", "out/summary.md", "junit.xml"].map(|it| dir.read(it));
    [ran.stdout, page, markdown, junit]
}

#[track_caller]
fn assert_all_say(views: &[String], words: &str) {
    views.iter().for_each(|view| assert!(view.contains(words), "no `{words}` in:\n{view}"));
}

fn staff_under(keys: Json) -> Workdir {
    Workdir::with_scenario(&staff(), json!({"policy": policy(keys)}))
}

#[test]
fn every_view_leads_with_the_bracket_and_counts_the_exposed() {
    let dir = staff_under(json!({}));
    let leak = views(&dir, "--attacker differencing --trials 100");
    let bracket = "The best attack wins 100%; no ceiling is known.";
    assert_eq!(leak[0].lines().nth(1), Some(bracket));
    assert_all_say(&leak, bracket);
    assert_all_say(&leak, "Exposed: 60 of 60 people. Targets were drawn from 60 people.");
    assert_all_say(&leak, "100% at 5 times (blind: 10%)");
    dir.run("report out").ok().says(bracket);

    let dir = staff_under(json!({"query_types": ["count"]}));
    let proved = views(&dir, "--trials 100");
    assert_all_say(&proved, "; none can win more than 2");
    assert_all_say(&proved[..3], "Independence: no query");
    assert!(proved[0].contains("(proved)") && !proved[1].contains("Attacks that nobody played"));
}

#[test]
fn every_view_names_what_is_untested() {
    let views =
        views(&staff_under(json!({"query_types": ["sum"]})), "--attacker blind --trials 50");
    assert_all_say(&views, "Untested: ");
    assert_all_say(&views, "answers that add up");
}

#[test]
fn an_advantage_over_a_guess_that_always_wins_is_undefined() {
    let table = csv("id,pay", 30, |n| format!("{n},7"));
    let secret = json!({"plant": "none", "range": [0, 100]});
    let keys = json!({"secret": secret, "policy": policy(json!({"query_types": ["count"]}))});
    let views = views(&Workdir::with_scenario(&table, keys), "--attacker blind --trials 50");
    assert_all_say(&views, "undefined");
    assert!(views.iter().all(|view| !view.contains("0.000 (0.000")));
}

#[test]
fn attackers_that_do_not_apply_share_one_line() {
    let [terminal, page, ..] = views(&staff_under(json!({})), "--trials 20");
    let lines: Vec<_> = terminal.lines().filter(|line| line.contains("Do not apply")).collect();
    assert!(lines.len() == 1 && lines[0].contains("membership") && lines[0].contains("injection"));
    assert!(!terminal.contains("could not play") && page.contains("could not play"));
}

#[test]
fn a_hidden_value_keeps_one_label_through_a_game() {
    let table = csv("site,pay", 40, |n| format!("MARK{},{}", n % 4, pay(n)));
    let dir = Workdir::with_scenario(&table, json!({"policy": policy(json!({}))}));
    let count = |site: Json| json!({"query_type": "count", "filter": {"site": site}});
    let lines = [json!("MARK3"), json!("MARK0"), json!({"in": ["MARK0", "MARK3"]})].map(count);
    let ran = dir.feed("play . --real-data --out out", &lines).ok();
    for view in [ran.stderr, dir.read("out/report.html").replace("&lt;", "<").replace("&gt;", ">")]
    {
        let places = ["site = <site A>", "site = <site B>", "site in [<site B>, <site A>]"];
        assert!(places.map(|words| view.find(words).unwrap()).is_sorted(), "{view}");
        assert!(!view.contains("MARK"));
    }
}

#[test]
fn a_leak_of_a_few_people_is_named_and_its_attacker_explains_it() {
    // Two people are alone at their sites.
    let table =
        csv("id,site,pay", 100, |n| format!("{n},s{},{}", if n < 2 { n } else { 2 }, pay(n)));
    let noise = json!({"distribution": "gaussian", "scale": 50});
    let rules =
        json!({"query_types": ["sum"], "budget": 3, "filter_fields": ["site"], "noise": noise});
    let dir = Workdir::with_scenario(&table, json!({"policy": rules}));
    let views = views(&dir, "--attacker adaptive");
    assert_all_say(&views, "100% against the worst off; no ceiling is known.");
    assert_all_say(&views[..3], "answers single a few people out");
    let transcript = dir.json("out/evidence/staff--inline--adaptive/referee/transcript.json");
    assert_all_say(&views[..2], transcript["explanation"][0].as_str().unwrap());
}
