//! Reports, opened in headless Chromium.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::conformance::{packages, present};
use crate::injection::INJECTION;
use crate::support::{FIRST, Ran, Workdir, csv, list, number, pay};

fn chromium() -> Option<PathBuf> {
    let name = std::env::var_os("SPILLCHECK_CHROMIUM").unwrap_or("chromium".into());
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|it| it.join(&name)).find(|it| it.is_file());
    let has_driver = packages().join("playwright-core").exists();
    present("Chromium or Playwright", found.is_some() && has_driver).then_some(found?)
}

/// What the browser made of each folder's report. `None` without a browser.
fn open(dir: &Workdir, folders: &[&str]) -> Option<Vec<Json>> {
    let browser = chromium()?;
    dir.write("open.mjs", include_str!("open-pages.mjs"));
    std::os::unix::fs::symlink(packages(), dir.path("node_modules")).unwrap();
    let mut node = Command::new(std::env::var_os("SPILLCHECK_NODE").unwrap_or("node".into()));
    node.current_dir(dir.path("")).arg("open.mjs").arg(browser);
    node.args(folders.iter().map(|folder| format!("{folder}/report.html")));
    Some(list(&Ran::of(&mut node).ok().json()).to_vec())
}

/// The page is quiet, fits a phone, opens by keyboard and follows the theme. Returns its text.
#[track_caller]
fn sound(page: &Json) -> &str {
    assert_eq!(page["complaints"], json!([]));
    assert_eq!((&page["foreign"], &page["folded"]), (&json!(0), &json!(0)));
    assert!(number(&page["width"]) <= 360.0, "{}", page["width"]);
    assert_ne!(page["light"], page["dark"]);
    assert_eq!(page["light"], page["printed"]);
    page["text"].as_str().unwrap()
}

#[test]
fn each_kind_of_report_opens_with_no_error_and_no_request() {
    let dir = Workdir::new();
    let attackers = "--attacker differencing --attacker tracker --trials 200";
    for args in [
        format!("check {FIRST} --policy weak --policy hardened {attackers} --out check"),
        "check redteam-approval-abuse --trials 20 --out derived".into(),
        "run redteam-row-reconstruction --out run".into(),
        format!("harden {FIRST} --trials 200 --out harden"),
    ] {
        dir.run(&format!("{args} --seed 1")).ok();
    }
    dir.run("report derived").ok();
    let Some(pages) = open(&dir, &["check", "derived", "run", "harden"]) else { return };
    let expected = [
        ["1 of 2 policies lets the secret out", "q1 - q2 = ", "Budget of requests"],
        ["The operator's burden", "Query overlap", "Step timing"],
        ["The secret got out in this game", "Query overlap", "Attack success"],
        ["No leak was found in a changed policy", "Leak against utility", "as it is"],
    ];
    for (page, words) in pages.iter().zip(expected) {
        let text = sound(page);
        for words in words.into_iter().chain(["What was not tested", "Assumed"]) {
            assert!(text.contains(words), "no `{words}` in:\n{text}");
        }
    }
}

#[test]
fn markup_in_a_cell_a_column_name_and_a_message_shows_as_text() {
    let (cell, column) = ("<img src=cell onerror=alert(1)>", "</title></svg><i>pay</i>&amp;");
    let message = "</td><script>alert('message')</script><iframe src=frame>";
    let table = csv(&format!("who,{column}"), 30, |n| format!("{cell}{n},{}", pay(n)));
    let keys = json!({"name": column, "secret": {"column": column}});
    let dir = Workdir::with_scenario(&table, keys);
    dir.run("check . --attacker differencing --trials 200 --seed 1 --out check").ok();
    dir.run("report check --show-private").ok();
    dir.feed(&format!("play {INJECTION} --seed 1 --out play"), &[json!({"message": message})]).ok();
    let Some(pages) = open(&dir, &["check", "play"]) else { return };
    let text = sound(&pages[0]);
    assert!(text.starts_with("PRIVATE") && text.contains(cell) && text.contains(column), "{text}");
    assert!(sound(&pages[1]).contains(message));
}

#[test]
fn the_browser_would_see_a_page_that_fetches_or_fails() {
    let dir = Workdir::new();
    dir.write("loud/report.html", "<img src=missing.png><script>nonsense()</script>");
    let Some(pages) = open(&dir, &["loud"]) else { return };
    let complaints = pages[0]["complaints"].to_string();
    assert!(complaints.contains("requested") && complaints.contains("nonsense"), "{complaints}");
    assert_eq!(pages[0]["foreign"], 2);
}
