//! Bad input exits 2 with the file, the line and the cause, and writes nothing.

use serde_json::json;

use crate::support::{FIRST, Workdir, staff, staff_paid};

#[track_caller]
fn refused(dir: &Workdir, args: &str, words: &[&str]) {
    let before = dir.files("");
    let ran = dir.run(&format!("{args} --out out")).exits(2);
    assert_eq!(ran.stdout, "");
    for word in words {
        assert!(ran.stderr.contains(word), "`{args}` does not say `{word}`:\n{}", ran.stderr);
    }
    assert_eq!(dir.files(""), before);
    assert!(!dir.path("out").exists());
}

#[track_caller]
fn table_refused(csv: &str, words: &[&str]) {
    let (dir, words) = (Workdir::with_scenario(csv, json!({})), [words, &["staff.csv"]].concat());
    for args in ["check staff.csv --secret pay", "init staff.csv --secret pay", "run scenario.yaml"]
    {
        refused(&dir, args, &words);
    }
}

#[track_caller]
fn policy_refused(third_line: &str, words: &[&str]) {
    let dir = Workdir::new();
    dir.write("mine.yaml", format!("version: 1\nquery_types: [sum]\n{third_line}\n"));
    for command in ["check", "run", "play"] {
        let words = [words, &["mine.yaml"]].concat();
        refused(&dir, &format!("{command} {FIRST} --policy mine.yaml"), &words);
    }
}

/// `rest` starts on line 4, inside `secret`.
#[track_caller]
fn scenario_refused(rest: &str, words: &[&str]) {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.write("scenario.yaml", format!("version: 1\ndata: {{path: staff.csv}}\nsecret:\n{rest}\n"));
    for command in ["check", "run"] {
        refused(&dir, &format!("{command} scenario.yaml"), &[words, &["scenario.yaml"]].concat());
    }
}

#[test]
fn a_missing_file_is_named() {
    let dir = Workdir::with_scenario(&staff(), json!({"data": {"path": "gone.csv"}}));
    refused(&dir, "check gone.csv --secret pay", &["gone.csv", "No such file"]);
    refused(&dir, "run scenario.yaml", &["gone.csv", "No such file"]);
    refused(&dir, "run gone.yaml", &["gone.yaml"]);
    refused(&dir, &format!("run {FIRST} --policy gone.yaml"), &["gone.yaml"]);
}

#[test]
fn a_missing_column_is_named_with_the_nearest_one() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    refused(&dir, "check staff.csv --secret pey", &["staff.csv", "`pey`", "`pay`"]);
    refused(&dir, "check staff.csv --secret pay --public sight", &["`sight`"]);
    refused(&dir, "check staff.csv --secret pay --unit idd", &["`idd`", "`id`"]);
    scenario_refused("  column: pey", &["line 4", "`pey`", "`pay`"]);
    policy_refused("filter_fields: [sitee]\nbudget: 5", &["line 3", "`sitee`", "`site`"]);
}

#[test]
fn a_ragged_row_is_named_by_its_line() {
    table_refused(&(staff() + "60,Oslo,1\n"), &["line 62", "3 cells"]);
    table_refused(&(staff() + "60,Oslo,1,5,5\n"), &["line 62", "5 cells"]);
}

#[test]
fn text_in_a_numeric_secret_is_named_by_its_line() {
    let table = staff_paid(|n| if n == 8 { "lots".into() } else { n.to_string() });
    table_refused(&table, &["line 10", "`pay`", "number"]);
}

#[test]
fn a_table_with_no_rows_is_refused() {
    table_refused("", &["empty"]);
    table_refused("id,pay\n", &["no rows"]);
}

#[test]
fn a_typo_in_a_key_is_named_with_the_nearest_key() {
    policy_refused("min_grup_size: 5\nbudget: 5", &["line 3", "min_grup_size", "`min_group_size`"]);
    scenario_refused("  colum: pay", &["line 4", "`colum`", "`column`"]);
    scenario_refused("  column: pay\npolicy: {budgit: 3}", &["line 5", "`budgit`", "`budget`"]);
}

#[test]
fn a_budget_must_be_given_and_not_negative() {
    policy_refused("budget: -1", &["line 3", "budget"]);
    policy_refused("min_group_size: 5", &["budget"]);
}

#[test]
fn a_scenario_that_cannot_be_played_is_refused() {
    scenario_refused("  column: pay\n  range: [9, 1]", &["line 5", "range"]);
    scenario_refused("  column: pay\n  target: {id: 999}", &["target"]);
    scenario_refused("  column: [pay", &["line "]);
}

#[test]
fn bad_arguments_are_refused() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    refused(&dir, "check staff.csv", &["--secret"]);
    refused(&dir, &format!("check {FIRST} --trials 0"), &["--trials"]);
    refused(&dir, &format!("run {FIRST} --attacker diferencing"), &["`differencing`"]);
}
