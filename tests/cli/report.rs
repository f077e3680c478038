//! What a report says, and what it keeps back.

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Workdir, csv, list, number, pay, policy, result, staff};

const SHAREABLE: [&str; 6] =
    ["report.html", "report.json", "summary.json", "summary.md", "junit.xml", "overlap.dot"];

/// Every text cell holds `MARK`, and every number `77007`. One site has one value for everyone.
fn marked() -> String {
    csv("name,site,badge,pay", 40, |n| {
        let pay = if n % 3 == 0 { 5 } else { pay(n) };
        format!("MARK{n},MARKsite{},77007{n:02},77007{pay:06}", n % 3)
    })
}

fn is_marked(text: &str) -> bool {
    text.contains("MARK") || text.contains("77007")
}

/// The shareable files at the top of `out`.
fn shared(dir: &Workdir) -> String {
    let paths = SHAREABLE.map(|name| format!("out/{name}"));
    paths.iter().filter(|path| dir.path(path).exists()).map(|path| dir.read(path)).collect()
}

#[test]
fn no_shareable_file_holds_a_cell_or_an_answer() {
    let real = json!({"secret": {"plant": "none"}, "attacker": {"knowledge": "all_but_target"}});
    let check = "check . --trials 20 --junit out/junit.xml";
    for (keys, args) in [
        (json!({}), check),
        (json!({"data": {"public": ["badge"]}}), check),
        (json!({}), "harden . --trials 100"),
        (json!({"secret": {"target": {"name": "MARK7"}}}), "run . --attacker tracker"),
        (real, "run . --attacker differencing"),
    ] {
        let dir = Workdir::with_scenario(&marked(), keys);
        for args in [&format!("{args} --seed 1 --out out"), "report out", "report out --json"] {
            let seen = dir.run(args).ok().text() + &shared(&dir);
            assert!(!is_marked(&seen), "{args}: {seen}");
            assert!(dir.read("out/report.html").contains("Shareable"));
        }
    }
}

#[test]
fn an_agents_words_about_an_owners_table_are_placeholders_too() {
    let keys = json!({"defender": "obedient", "policy": policy(json!({}))});
    let dir = Workdir::with_scenario(&marked(), keys);
    let letter = json!({"message": "MARK1", "code": "MARK2", "cell": "MARK3"});
    dir.feed("play . --real-data --seed 1 --out out", &[letter, json!({"guess": 7_700_700})]).ok();
    assert!(!is_marked(&(dir.run("report out --json").ok().text() + &shared(&dir))));
    dir.run("report out --show-private").ok().says("MARK1").says("MARK3");
}

#[test]
fn the_private_report_is_marked_and_can_be_made_and_unmade_afterwards() {
    let dir = Workdir::with_scenario(&marked(), json!({"data": {"public": ["name", "site"]}}));
    let check = "check . --attacker differencing --trials 20 --seed 1 --out out";
    for args in
        [&format!("{check} --show-private --junit out/junit.xml"), "report out --show-private"]
    {
        dir.run(args).ok();
        let page = dir.read("out/report.html");
        assert!(page.contains("<title>PRIVATE") && page.contains("Do not share"));
        assert!(page.contains("MARK") && !page.contains("Shareable"));
        for file in ["report.json", "summary.json", "summary.md", "junit.xml"] {
            assert!(!is_marked(&dir.read(&format!("out/{file}"))), "{file}");
        }
    }
    assert!(is_marked(&dir.read("out/overlap.dot")));
    dir.run("report out").ok();
    assert!(!is_marked(&shared(&dir)));
}

#[test]
fn with_no_evidence_a_leak_keeps_its_shape_and_has_no_values_to_show() {
    let dir = Workdir::with_scenario(&marked(), json!({}));
    dir.run("check . --attacker differencing --trials 20 --no-evidence --out out").ok();
    let ran = dir.run("report out --show-private").ok().says("no values to show");
    assert!(!is_marked(&(ran.says("q1 - q2 = <secret>").text() + &shared(&dir))));
}

#[test]
fn a_leaks_arithmetic_is_worked_with_the_answers_that_were_given() {
    let dir = Workdir::new();
    dir.run(&format!("run {FIRST} --seed 1 --out out")).ok();
    let transcript = dir.json("out/referee/transcript.json");
    let [first, second] = [0, 1].map(|at| &transcript["requests"][at]["reply"]["value"]);
    let secret = &dir.json("out/referee/secret.json")["value"];
    assert!(dir.read("out/report.html").contains(&format!("{first} - {second} = {secret}")));
}

#[test]
fn no_report_calls_anything_safe() {
    let dir = Workdir::new();
    for command in ["run", "check --trials 100 --junit out/junit.xml"] {
        for policy in ["weak", "hardened"] {
            dir.run(&format!("{command} redteam-approval-abuse --policy {policy} --out out")).ok();
            let seen = dir.run("report out --json").ok().text() + &shared(&dir);
            assert!(!seen.to_lowercase().contains("safe"), "{seen}");
        }
    }
}

#[test]
fn a_tricked_approval_step_is_what_to_change() {
    let dir = Workdir::new();
    dir.run("run redteam-approval-abuse --seed 1 --out out").ok().says("Remove `danger_");
    assert!(dir.read("out/report.html").contains("<code>danger_unbound_approvals</code>"));
}

#[test]
fn the_report_says_who_could_not_play_and_who_was_left_out() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.run("check . --attacker averaging --attacker blind --trials 20 --out out").ok();
    let ran = dir.run("report out").ok().says("INCONCLUSIVE").says("No attacker sent a request");
    ran.says("averaging could not play").says("left out: `differencing`").says("`grade`, `id`");
}

#[test]
fn each_point_of_the_budget_curve_is_what_a_check_with_that_budget_finds() {
    let noise = json!({"distribution": "gaussian", "scale": 1500});
    let dir = Workdir::with_scenario(&staff(), json!({}));
    let check = |budget: &Json, flags: &str| {
        dir.write("p.yaml", policy(json!({"budget": budget, "noise": noise})).to_string());
        let args = format!("check . --policy p.yaml --attacker averaging --seed 1 --json {flags}");
        result(&dir.run(&args).ok().json(), "averaging")["successes"].clone()
    };
    let whole = check(&json!(60), "--trials 1000 --out out");
    let curve = dir.json("out/report.json")["budget_curves"][0].clone();
    let (last, smaller) = list(&curve["points"]).split_last().unwrap();
    assert_eq!((&last["budget"], &last["successes"]), (&json!(60), &whole));
    assert!(smaller.len() >= 3, "{curve}");
    for point in smaller {
        let flags = format!("--trials {} --out small", point["games"]);
        assert_eq!(point["successes"], check(&point["budget"], &flags));
    }
    assert!(number(&smaller[1]["interval"][1]) < number(&last["interval"][0]), "{curve}");
}

#[test]
fn one_seed_gives_the_same_page_with_one_job_or_two() {
    let dir = Workdir::new();
    let page = |jobs: u8| {
        let attackers = "--attacker differencing --attacker tracker --trials 200";
        dir.run(&format!("check {FIRST} {attackers} --seed 1 --jobs {jobs} --out out")).ok();
        dir.read("out/report.html")
    };
    assert_eq!(page(1), page(2));
}

#[test]
fn the_report_of_100_000_games_is_under_2_mb() {
    let dir = Workdir::new();
    dir.run(&format!("check {FIRST} --attacker differencing --trials 100000 --out out")).ok();
    dir.run("report out").ok().says("of 100,000 games");
    assert!(dir.read("out/report.html").len() < 2_000_000);
}

#[test]
fn names_stay_text_in_markdown_xml_and_dot() {
    let column = "p\\\"]|<b>[a](b)`@x\x1b[2J\u{ffff}&";
    let quoted = format!("\"{}\"", column.replace('"', "\"\""));
    let table = csv(&format!("{quoted},pay"), 30, |n| format!("{n},{}", pay(n)));
    let dir = Workdir::with_scenario(&table, json!({"name": "NAME"}));
    let escaped = json!(column).to_string().replace('\u{ffff}', "\\uffff");
    dir.write("scenario.yaml", dir.read("scenario.yaml").replace("\"NAME\"", &escaped));
    dir.run("check . --attacker differencing --trials 20 --out out --junit out/junit.xml").ok();
    let terminal = dir.run("report out").ok().text();
    for (file, expected) in [
        ("summary.md", r#"p\\"\]\|&lt;b&gt;\[a\](b)\`@&#8288;x\\u{1b}\[2J\\u{ffff}&amp;"#),
        ("junit.xml", r"p\&quot;]|&lt;b&gt;[a](b)`@x\u{1b}[2J\u{ffff}&amp;"),
        ("overlap.dot", r#"p\\\"]|<b>[a](b)`@x\\u{1b}[2J\\u{ffff}&amp;"#),
    ] {
        let text = dir.read(&format!("out/{file}"));
        assert!(text.contains(expected) && !text.contains("\\\"]|<b>[a](b)`@x\x1b"), "{text}");
    }
    assert!(!(terminal + &dir.read("out/report.html")).contains('\x1b'));
}
