//! An owner's table gives the same result however it was saved.

use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::{Workdir, csv, json_lines, list, pay, real_data, staff, staff_paid};

const EXAMPLE: &str = include_str!("../../examples/payroll.csv");

/// The example with another separator, and each salary respelled.
fn saved(separator: &str, salary: impl Fn(u32) -> String) -> String {
    let line = |line: &str| {
        let (rest, last) = line.rsplit_once(',').unwrap();
        let last = last.parse().map_or(last.into(), &salary);
        format!("{}{separator}{last}\n", rest.replace(',', separator))
    };
    EXAMPLE.lines().map(line).collect()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tables").join(name)).unwrap()
}

fn forms() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let grouped = |n: u32, sign: &str| format!("{}{sign}{:03}", n / 1000, n % 1000);
    let tabs = EXAMPLE.replace(',', "\t");
    let utf_16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let euros = saved(";", |n| format!("{},00 €", grouped(n, ".")));
    let windows = euros.chars().map(|c| if c == '€' { 0x80 } else { c as u8 }).collect();
    let quoted = EXAMPLE.lines().map(|line| format!("\"{}\"\r\n", line.replace(',', "\", \"")));
    let names: Vec<_> = EXAMPLE.lines().next().unwrap().split(',').collect();
    let object = |line: &str| {
        let cell = |cell: &str| cell.parse::<u32>().map_or(json!(cell), Json::from);
        format!("{}\n", Json::from_iter(names.iter().copied().zip(line.split(',').map(cell))))
    };
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/payroll.csv");
    let gzip = Command::new("gzip").args(["-c", example]).output().unwrap().stdout;
    let titled = format!("Payroll, 2024\n\n{}", EXAMPLE.replace("\nE11", "\n,,,,,\n\nE11"));
    vec![
        ("tabs", tabs.clone().into(), ""),
        ("bars, padded, CR", EXAMPLE.replace(',', "  | ").replace('\n', "\r").into(), ""),
        ("BOM, quoted, CRLF", format!("\u{feff}{}", quoted.collect::<String>()).into(), ""),
        ("UTF-16LE", utf_16(&format!("\u{feff}{tabs}"), u16::to_le_bytes), ""),
        ("UTF-16BE, no BOM", utf_16(EXAMPLE, u16::to_be_bytes), ""),
        ("Windows-1252, euros", windows, ""),
        ("title, blank rows", titled.into(), ""),
        ("dollars", saved(",", |n| format!("\"${}.00\"", grouped(n, ","))).into(), ""),
        ("thousands", saved(",", |n| format!("\"{}\"", grouped(n, ","))).into(), "--decimal point"),
        ("exponents", saved(",", |n| format!("{:E}", f64::from(n))).into(), ""),
        ("JSON Lines", EXAMPLE.lines().skip(1).map(object).collect::<String>().into(), ""),
        ("gzip", gzip, ""),
        ("xlsx", fixture("payroll.xlsx"), "--sheet Staff"),
        ("xls", fixture("payroll.xls"), ""),
        ("Parquet", fixture("payroll.parquet"), ""),
    ]
}

/// All of `summary.json` but the file's hash.
fn summary(table: &[u8], flags: &str) -> String {
    let dir = Workdir::new();
    dir.write("payroll.dat", table);
    let players = "--attacker differencing --attacker blind --policy min-group --policy dp";
    dir.run(&format!("check payroll.dat {flags} {players} --trials 8 --seed 1 --out out"))
        .ok()
        .says("read 240 rows and 6 columns");
    let text = dir.read("out/summary.json");
    text.lines().filter(|line| !line.contains("table_sha256")).collect()
}

#[test]
fn the_example_gives_the_same_summary_in_every_form() {
    let clean = summary(EXAMPLE.as_bytes(), "--secret salary");
    for (form, table, flags) in forms() {
        assert_eq!(summary(&table, &format!("--secret Salary {flags}")), clean, "{form}");
    }
}

#[test]
fn the_example_is_played_with_the_same_cells_in_every_form() {
    let played = |table: &[u8], flags: &str| {
        let dir = Workdir::new();
        dir.write("payroll.dat", table);
        dir.run(&format!("init payroll.dat --secret salary {flags} --out audit")).ok();
        dir.run("run audit --seed 1 --out out").ok();
        dir.read("out/defender/private/data.csv")
    };
    let clean = played(EXAMPLE.as_bytes(), "");
    forms()
        .iter()
        .for_each(|(form, table, flags)| assert_eq!(played(table, flags), clean, "{form}"));
}

#[test]
fn an_ambiguity_names_the_flag_that_settles_it_and_no_cell() {
    let dated = csv("day,pay", 30, |n| format!("{:02}/07/1977,{}", n % 12 + 1, pay(n)));
    let note = |n| if n % 20 == 5 { "\"" } else { "x77" };
    let dittos = csv("id,note,pay", 30, |n| format!("{n},{},{}", note(n), pay(n)));
    for (table, flag) in [
        (staff_paid(|n| format!("\"77,{n:03}\"")), "--decimal point"),
        (staff_paid(|n| if n == 9 { "x77".into() } else { n.to_string() }), "--missing x77"),
        (dated, "--dates dmy"),
        (dittos, "--quote none"),
        (staff().replace("grade", "site"), "--rename-duplicates"),
    ] {
        let dir = Workdir::new();
        dir.write("staff.csv", table);
        let refused = dir.run("init staff.csv --secret pay").exits(2);
        assert!(!refused.says(flag.split(' ').next().unwrap()).text().contains("77"));
        dir.run(&format!("init staff.csv --secret pay {flag}")).ok();
        dir.run("run staff --seed 1").ok();
    }
}

#[test]
fn an_unclear_column_that_no_game_uses_draws_only_a_note() {
    let dir = Workdir::new();
    dir.write("staff.csv", csv("id,day,pay", 30, |n| format!("{n},03/04/2024,{}", pay(n))));
    dir.run("init staff.csv --secret pay --public id").ok().says("read `day` as text");
}

#[test]
fn dates_compare_as_dates_and_keys_find_columns_in_any_case() {
    let days = ["25/12/2023", "01/02/2024", "13/01/2024"];
    let table = csv("id,day,pay", 30, |n| format!("{n},{},{}", days[n % 3], pay(n)));
    let keys = json!({"data": {"public": ["Day"], "unit": "ID"}, "secret": {"column": "PAY"}});
    let count = |test| json!({"query_type": "count", "filter": {"day": test}});
    let queries = [count(json!({"lt": "2024-01-20"})), count(json!({"gt": "2024-01-13"}))];
    let dir = Workdir::with_scenario(&table, keys);
    let ran = dir.feed("play scenario.yaml --real-data", &queries).ok().says("date: `day`");
    let replies = json_lines(&ran.stdout);
    assert_eq!([&replies[1]["value"], &replies[2]["value"]], [20, 10]);
}

#[test]
fn yaml_past_a_limit_is_refused() {
    let nested = format!("{}1{}", "[".repeat(130), "]".repeat(130));
    let level = |n: usize| format!("&a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(", "));
    let aliases = format!("&a0 [1], {}", (1..12).map(level).collect::<Vec<_>>().join(", "));
    for values in [nested, aliases, " ".repeat(16 << 20)] {
        let dir = Workdir::new();
        dir.write("scenario.yaml", format!("secret:\n  values: [{values}]\n"));
        dir.run("check scenario.yaml").exits(2).says("past a limit on YAML");
    }
}

#[test]
fn the_published_tables_load_with_their_types_and_counts() {
    let adult = [
        ("age", "number, 73 distinct, 0 missing"),
        ("workclass", "text, 8 distinct, 1836 missing"),
        ("native_country", "text, 41 distinct, 583 missing"),
    ];
    for (name, secret, rows, numbers, texts, shapes) in [
        ("adult.csv", "income", 32_561, 6, 9, &adult[..]),
        ("pums.csv", "income", 1000, 6, 0, &[("income", "number, 438 distinct, 0 missing")]),
        (
            "charities.csv",
            "inc_grants",
            918,
            40,
            4,
            &[
                ("charity", "text, 153 distinct, 0 missing"),
                ("inc_grants", "number, 638 distinct, 103 missing"),
            ],
        ),
    ] {
        let Some(path) = real_data(name) else { return };
        let args = format!("init {} --secret {secret} --json", path.display());
        let read = Workdir::new().run(&args).ok().json();
        let columns = list(&read["columns"]);
        let count = |kind: &str| {
            columns
                .iter()
                .filter(|column| column["shape"].as_str().unwrap().starts_with(kind))
                .count()
        };
        assert_eq!((&read["rows"], count("number"), count("text")), (&json!(rows), numbers, texts));
        for (name, shape) in shapes {
            assert_eq!(
                columns.iter().find(|column| column["name"] == *name).unwrap()["shape"],
                *shape
            );
        }
    }
}

#[test]
fn a_table_may_come_on_standard_input() {
    let (dir, lines) = (Workdir::new(), Vec::from_iter(EXAMPLE.lines()));
    let ran =
        dir.feed("check - --secret salary --attacker differencing --trials 20 --json", &lines);
    assert_eq!(ran.ok().says("read 240 rows").json()["results"][0]["successes"], 20);
    dir.feed("init - --secret salary", &lines).exits(2).says("standard input");
}

#[test]
fn a_missing_mark_for_one_column_is_a_value_in_the_others() {
    let dir = Workdir::new();
    dir.write(
        "t.csv",
        csv("smoker,weight,pay", 30, |n| {
            format!("{},{},{}", [99, 1, -1][n % 3], 98 + n % 2, pay(n))
        }),
    );
    dir.run("init t.csv --secret pay --missing-in Smoker=99 --missing -1 --out audit").ok();
    dir.run("run audit --seed 1 --out out").ok();
    let played = dir.read("out/defender/private/data.csv");
    assert_eq!((played.matches("\n,").count(), played.matches(",99,").count()), (20, 15));
    dir.run("check t.csv --secret pay --missing-in smokes=99").exits(2).says("smoker");
}
