//! `init --synthetic`: a like shape, and none of the cells.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use crate::support::{Workdir, csv, json_lines, number, pay, real_data, result};

/// 300 patients with three visits each. Text holds `MARK`; one ward, zip, day and bill are rare.
fn visits() -> String {
    csv("patient,ward,zip,born,note,bill", 900, |row| {
        let n = row / 3;
        let (ward, zip, born, bill) = match n {
            7 => ("MARKrare".into(), 77_013, "1901-02-17".into(), 987_654_321),
            _ => (
                format!("MARK{}", (n % 10).saturating_sub(6)),
                77_001 + n % 4,
                format!("{}-06-17", 1950 + n % 40),
                (pay(row) / 10_000).pow(4) * 10 + 3,
            ),
        };
        let note = if row % 5 == 0 { String::new() } else { format!("MARKnote{}", row % 7) };
        format!("MARKid{n},{ward},{zip},{born},{note},{bill}")
    })
}

/// A folder with only the synthetic scenario of `table` in it, as `shared/`.
fn synthetic(table: &str, flags: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("visits.csv", table);
    dir.run(&format!("init visits.csv {flags} --synthetic --out shared")).ok();
    std::fs::remove_file(dir.path("visits.csv")).unwrap();
    dir
}

/// The made-up table's rows.
fn played(dir: &Workdir) -> Vec<Vec<String>> {
    dir.run("run shared --attacker blind --seed 1 --out out").ok();
    let table = dir.read("out/defender/private/data.csv");
    table.lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect()
}

#[test]
fn no_cell_rare_category_or_extreme_is_kept() {
    let table = visits();
    let cells: HashSet<_> = table.lines().skip(1).flat_map(|line| line.split(',')).collect();
    for flags in ["--secret bill --unit patient", "--secret bill", "--secret ward", "--secret born"]
    {
        let dir = synthetic(&table, flags);
        let text: String = dir.files("shared").iter().map(|file| dir.read(file)).collect();
        assert!(!text.contains("MARK") && !text.contains("1901"), "{text}");
        for word in text.split([' ', ',', '[', ']', '"', '\n']).filter(|word| word.len() > 2) {
            assert!(!cells.contains(word), "{word} in {text}");
            assert!(word.parse().unwrap_or(0.0) < 1e6, "{word} in {text}");
        }
        assert!(played(&dir).concat().iter().all(|cell| !cell.contains("MARK")));
    }
}

#[test]
fn one_rare_person_leaves_no_trace() {
    let scenario =
        |table: &str| synthetic(table, "--secret bill --unit patient").read("shared/scenario.yaml");
    let other = visits().replace("MARKrare", "MARK1").replace("987654321", "555555");
    assert_eq!(scenario(&visits()), scenario(&other));
}

#[test]
fn types_skew_missing_cells_and_rows_per_person_are_kept() {
    let rows = played(&synthetic(&visits(), "--secret bill --unit patient"));
    let share = |test: &dyn Fn(&[String]) -> bool| {
        rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64
    };
    assert_eq!(rows.len(), 900);
    assert!((share(&|row| row[1] == "ward_1") - 0.7).abs() < 0.08);
    assert!((share(&|row| row[4].is_empty()) - 0.2).abs() < 0.05);
    assert!(rows.iter().all(|row| row[3].len() == 10 && ("1950".."1990").contains(&&*row[3])));
    // A third of the real bills are in the lowest twentieth of their range.
    assert!((share(&|row| row[5].parse::<u32>().unwrap() < 7000) - 0.33).abs() < 0.1);
    let mut people: HashMap<_, Vec<_>> = HashMap::new();
    rows.iter().for_each(|row| people.entry(&row[0]).or_default().push(&row[1..4]));
    assert!(people.values().all(|own| own.len() == 3 && own.iter().all(|row| *row == own[0])));
}

#[test]
fn an_outside_agent_plays_it_without_real_data() {
    let dir = synthetic(&visits(), "--secret bill --unit patient");
    let ran = dir.feed("play shared", &[json!({"query_type": "count"})]).ok();
    assert_eq!(json_lines(&ran.stdout)[1]["value"], 900);
}

#[test]
fn it_leaks_and_holds_where_the_real_table_does() {
    let (dir, table) = (Workdir::new(), include_str!("../../examples/payroll.csv"));
    dir.write("payroll.csv", table);
    dir.run("init payroll.csv --secret salary --public site,department,grade,hired --out real")
        .ok();
    dir.run("init payroll.csv --secret salary --public site,department,grade,hired --synthetic")
        .ok();
    for (policy, wanted) in [("min-group", 1.0), ("audited", 0.0)] {
        for scenario in ["real", "payroll"] {
            let flags = "--attacker differencing --trials 60 --seed 1 --json";
            let summary =
                dir.run(&format!("check {scenario} --policy {policy} {flags}")).ok().json();
            let rate = number(&result(&summary, "differencing")["success_rate"]);
            assert!((rate - wanted).abs() < 0.15, "{scenario} under {policy}: {rate}");
        }
    }
}

#[test]
fn people_are_unique_about_as_often_though_columns_are_linked() {
    // Four columns that say the same, and a fifth that sets one person in five apart.
    let table = csv("a,b,c,d,e,pay", 1000, |n| {
        let (group, own) = (n / 5 % 10, if n % 5 == 0 { n / 50 + 1 } else { 0 });
        format!("g{group},g{group},g{group},g{group},e{own},{}", pay(n))
    });
    let mut groups: HashMap<_, usize> = HashMap::new();
    let rows = played(&synthetic(&table, "--secret pay"));
    rows.iter().for_each(|row| *groups.entry(&row[..5]).or_default() += 1);
    let unique = groups.values().filter(|&&size| size == 1).count();
    assert!((180..280).contains(&unique), "{unique}");
}

#[test]
fn the_tolerance_is_no_smaller_than_the_real_one_or_init_warns() {
    let spread = |people| csv("id,pay", people, |n| format!("{n},{}", pay(n)));
    let tailed = csv("id,pay", 1000, |n| format!("{n},{}", 1000 + n.pow(4) / 1_000_000));
    let outlier = spread(200) + "200,987654321\n";
    for (table, warns) in
        [(spread(10), false), (spread(40), false), (tailed, false), (outlier, true)]
    {
        let dir = Workdir::new();
        dir.write("t.csv", table);
        dir.run("init t.csv --secret pay --out real").ok();
        let said = dir.run("init t.csv --secret pay --synthetic --out shared").ok().stderr;
        let [real, shared] = ["real", "shared"].map(|folder| {
            let text = dir.read(&format!("{folder}/scenario.yaml"));
            let line = text.lines().find_map(|line| line.strip_prefix("  tolerance: "));
            line.unwrap().parse::<f64>().unwrap()
        });
        assert_eq!(
            (shared < real, said.contains("can hide a leak")),
            (warns, warns),
            "{shared} {real}"
        );
        assert!(shared < real * 3.0, "{shared} {real}");
    }
}

#[test]
fn too_few_people_are_refused_and_nothing_is_written() {
    let dir = Workdir::new();
    dir.write("few.csv", csv("id,pay", 9, |n| format!("{n},{}", pay(n))));
    dir.run("init few.csv --secret pay --synthetic").exits(2).says("10 people or more");
    assert!(!dir.path("few").exists());
}

#[test]
fn the_published_tables_give_scenarios_that_leak_under_the_weak_policy() {
    for (name, flags) in [
        ("adult.csv", "--secret hours_per_week"),
        ("pums.csv", "--secret income"),
        ("charities.csv", "--secret inc_grants --unit charity"),
    ] {
        let Some(path) = real_data(name) else { return };
        let dir = synthetic(&std::fs::read_to_string(path).unwrap(), flags);
        let check = "check shared --attacker differencing --trials 10 --seed 1 --json";
        assert_eq!(dir.run(check).ok().json()["verdict"], "leak", "{name}");
    }
}

#[test]
fn a_generated_column_with_unsound_keys_is_refused() {
    for (keys, words) in [
        ("quantiles: [3, 1]", "rising `quantiles`"),
        ("dates: [2024-02-30, 2024-03-01]", "rising `dates`"),
        ("labels: 3, shares: [0.6, 0.4]", "leave some"),
        ("labels: 1, shares: [0.5, 0.4]", "`shares`"),
        ("range: [1, 2], prefix: x", "`prefix`"),
    ] {
        let (dir, columns) = (Workdir::new(), format!("[{{name: x, {keys}}}]"));
        let data = format!("{{generate: {{rows: 9, columns: {columns}}}}}");
        dir.write("scenario.yaml", format!("data: {data}\nsecret: {{column: x}}\n"));
        dir.run("run scenario.yaml").exits(2).says(words);
    }
}
