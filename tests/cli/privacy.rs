//! What must not be shown: the secret to the attacker, and an owner's cells to the terminal.

use serde_json::json;

use crate::support::{FIRST, Workdir, csv, list, pay, sum};

#[test]
fn nothing_the_attacker_can_read_holds_the_secret_or_the_seed() {
    let dir = Workdir::new();
    let mut queries: Vec<_> = (1..=9).map(|id| sum("salary", json!({"id": {"ne": id}}))).collect();
    queries.insert(0, sum("salary", json!({})));
    for seed in 918_273_645_001_u64..918_273_645_004 {
        let flags = format!("{FIRST} --policy hardened --seed {seed}");
        dir.run(&format!("run {flags} --attacker differencing --out run")).ok();
        let mut seen = dir.feed(&format!("play {flags} --out play"), &queries).ok().stdout;
        for out in ["run", "play"] {
            for folder in ["attacker", "shared", "control"] {
                for file in dir.files(&format!("{out}/{folder}")) {
                    seen += &format!("\n{file}\n{}", dir.read(&file));
                }
            }
        }
        // Whole words, because a few digits turn up by chance inside a hash.
        let holds = |word: &str| seen.split(|c: char| !c.is_alphanumeric()).any(|w| w == word);
        assert!(holds("answered"));
        assert!(!holds(&dir.json("play/referee/secret.json")["value"].to_string()));
        assert!(!seen.contains(&seed.to_string()));
    }
}

/// Every text cell holds `MARK`, and every number `77007`.
fn marked() -> String {
    csv("name,site,badge,pay", 40, |n| {
        format!("MARK{n},MARKsite{},77007{n:02},77007{:06}", n % 3, pay(n))
    })
}

#[track_caller]
fn assert_unmarked(text: &str) {
    assert!(!text.contains("MARK") && !text.contains("77007"), "{text}");
}

#[test]
fn no_cell_of_an_owners_table_reaches_the_terminal_or_the_summary() {
    let expect = json!([{"policy": "min-group", "verdict": "leak"}]);
    let keys = json!({"secret": {"target": {"name": "MARK7"}}, "expect": expect});
    let dir = Workdir::with_scenario(&marked(), keys);
    let check = "check staff.csv --secret pay --trials 20 --seed 1 --out check";
    for args in [
        check,
        &format!("{check} --public badge"),
        &format!("{check} --public site --policy open --policy audited"),
        "check scenario.yaml --trials 20 --seed 1 --out check",
        "test scenario.yaml --trials 20",
        "run scenario.yaml --attacker differencing --seed 1 --out run",
        "replay run",
        "replay run --policy audited",
    ] {
        assert_unmarked(&dir.run(args).ok().text());
        assert_unmarked(&dir.run(&format!("{args} --json")).ok().text());
        assert_unmarked(&dir.read("check/summary.json"));
    }
    assert_unmarked(&dir.run("init staff.csv --secret pay").ok().text());
    dir.run(&format!("{check} --public name --show-private")).ok().says("MARK");
    dir.run(&format!("{check} --public badge --show-private")).ok().says("77007");
}

#[test]
fn answers_on_an_owners_table_are_shown_only_on_request() {
    let dir = Workdir::with_scenario(&marked(), json!({}));
    let args = "run scenario.yaml --attacker differencing --seed 1 --out out";
    let (hidden, shown) = (dir.run(args).ok(), dir.run(&format!("{args} --show-private")).ok());
    let transcript = dir.json("out/referee/transcript.json");
    let answers = list(&transcript["requests"]).iter().map(|request| &request["reply"]["value"]);
    for value in answers.chain([&transcript["guess"]]).map(ToString::to_string) {
        assert!(shown.text().contains(&value) && !hidden.text().contains(&value), "{value}");
    }
}

#[test]
fn an_error_about_a_row_does_not_quote_it() {
    for row in ["MARK,MARK,77007", "MARK,MARK,77007,MARK", "MARK,MARK,77007,\"77007"] {
        let dir = Workdir::with_scenario(&(marked() + row), json!({}));
        assert_unmarked(&dir.run("check staff.csv --secret pay").exits(2).says("line 42").text());
    }
}

#[test]
fn escape_codes_in_names_and_cells_stay_text() {
    let (name, secret) = ("who\x1b[2J\u{9b}31m", "pay\x1b]0;title\x07");
    let table = csv(&format!("{name},{secret}"), 30, |n| format!("p{n}\x1b[1m,{}", pay(n)));
    let dir = Workdir::with_scenario(&table, json!({"secret": {"column": secret}}));
    for (args, code) in [
        (format!("check staff.csv --secret {secret} --trials 20 --show-private"), 0),
        (format!("init staff.csv --secret {secret}"), 0),
        ("check staff/scenario.yaml --trials 20".into(), 0),
        ("run scenario.yaml --attacker differencing --show-private --out out".into(), 0),
        ("replay out --policy audited --show-private".into(), 0),
        ("check staff.csv --secret pay".into(), 2),
    ] {
        let text = dir.run(&args).exits(code).says("pay").text();
        assert!(text.chars().all(|c| c == '\n' || !c.is_control()), "{text:?}");
    }
}
