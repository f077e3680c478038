//! `--protect`.

use serde_json::json;

use super::*;

#[test]
fn it_hides_few_cells_keeps_the_layout_and_audits_its_output() {
    let (dir, table) = (
        Workdir::new(),
        ADMISSIONS.replace(',', ";").replace("Renal", "=1+1").replace('\n', "\r\n"),
    );
    dir.write("t.csv", &table);
    let found = dir.run("tables t.csv --protect safe --json --fail-on-leak").ok().json();
    assert_eq!(
        (&found["protected"]["leaks_before"], dir.read("t.csv")),
        (&json!(4), table.clone())
    );
    let (written, table) = (dir.read("safe/t.csv"), table.replace("=1+1", "'=1+1"));
    let changed = table.split([';', '\r']).zip(written.split([';', '\r'])).filter(|(a, b)| a != b);
    assert_eq!(changed.map(|it| it.1).collect::<Vec<_>>(), ["*"; 2]);
    assert_eq!(found["protected"]["hidden"], 2);
    dir.run("tables safe/t.csv --fail-on-leak").ok();
}

#[test]
fn it_never_replaces_its_input() {
    let dir = Workdir::new();
    dir.write("t.csv", ADMISSIONS);
    std::os::unix::fs::symlink(".", dir.path("here")).unwrap();
    [".", "here"].iter().for_each(|it| {
        drop(dir.run(&format!("tables t.csv --protect {it}")).exits(2).says("would replace"))
    });
    assert_eq!(dir.read("t.csv"), ADMISSIONS);
}

#[test]
fn nothing_of_a_hidden_figure_stays_in_a_workbook() {
    let dir = Workdir::new();
    dir.write("t.xlsx", WORKBOOK);
    let found = dir.run("tables t.xlsx --protect safe --json --fail-on-leak").ok().json();
    assert!(list(&found["cells"]).iter().any(|it| it["cell"] == "C5"), "{found:#}");
    let mut unzip = std::process::Command::new("python3");
    Ran::of(unzip.args(["-m", "zipfile", "-e", "safe/t.xlsx", "parts"]).current_dir(dir.path("")))
        .ok();
    let [sheet, strings] =
        ["worksheets/sheet1", "sharedStrings"].map(|it| dir.read(&format!("parts/xl/{it}.xml")));
    assert!(!sheet.contains("7013") && !strings.contains("7013") && !sheet.contains("<f>"));
    assert!(sheet.contains("<mergeCell ref=\"B3:C3\"") && strings.contains("=West"));
}
