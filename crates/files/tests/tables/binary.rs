//! Workbooks and Parquet.

use spillcheck_files::{Loaded, ReadOptions, read_file};

use crate::{assert_noted, assert_refused, cells, fixture, load_with};

#[track_caller]
fn assert_holds(name: &str, columns: &[(&str, &str)]) -> Loaded {
    let loaded = read_file(&fixture(name), &ReadOptions::default()).unwrap();
    assert!(loaded.table.names().eq(columns.iter().map(|(name, _)| *name)));
    for (name, wanted) in columns {
        assert_eq!(cells(&loaded.table, name), *wanted);
    }
    loaded
}

#[test]
fn a_workbooks_cells_keep_their_types() {
    assert_holds(
        "types.xlsx",
        &[
            ("day", r#"["2024-04-03",null,"1970-01-02"]"#),
            ("at", r#"["2024-04-03T09:30:00","1999-12-31T00:00:00",null]"#),
            ("clock", r#"["09:30:00","23:00:00",null]"#),
            ("rate", "[0.300,1.234,null]"),
            ("ill", r#"["true","false",null]"#),
            ("zip", r#"["007","120",null]"#),
        ],
    );
}

#[test]
fn parquet_cells_keep_their_types() {
    let at = r#""1969-04-03T09:30:00""#;
    let loaded = assert_holds(
        "types.parquet",
        &[
            ("day", r#"["2024-04-03",null,"9999-12-31"]"#),
            ("at", &format!("[{at},{at},{at}]")),
            ("pay", "[-1.25,12345678901234567890.50,null]"),
            ("rate", "[0.100,null,1.234]"),
            ("big", "[18446744073709551615,0,null]"),
            ("ill", r#"["true","false",null]"#),
            ("site", r#"["Tromsø",null,"Tromsø"]"#),
            ("home.zip", r#"["007",null,null]"#),
        ],
    );
    assert_noted(&loaded, "left out `tags`");
}

#[test]
fn one_of_several_sheets_is_chosen_by_name_or_number() {
    let book = std::fs::read(fixture("payroll.xlsx")).unwrap();
    assert_refused(&book, "several sheets: `Notes`, `Staff`. Choose one with --sheet");
    for sheet in ["staff", "2"] {
        let loaded = load_with(&book, |options| options.sheet = Some(sheet.into()));
        assert_eq!(loaded.table.height(), 240);
        assert_noted(&loaded, "skipped 1 title row, on row 1");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for name in ["payroll.xlsx", "payroll.xls", "payroll.parquet"] {
        let bytes = std::fs::read(fixture(name)).unwrap();
        assert_refused(&bytes[..bytes.len() / 2], "damaged");
    }
}

#[test]
fn parquet_strings_stay_text_if_numbers_would_merge_them() {
    let columns = [("icd", r#"["250.1","250.10","401.9"]"#), ("pay", "[5.50,6.50,7.00]")];
    assert_noted(&assert_holds("codes.parquet", &columns), "read `icd` as text");
}

#[test]
fn a_merged_range_gives_its_value_to_each_of_its_cells() {
    let book = std::fs::read(fixture("layouts.xlsx")).unwrap();
    let loaded = load_with(book, |options| options.sheet = Some("Merged".into()));
    assert_eq!(cells(&loaded.table, "who"), r#"["Ada","Ada","Bo","Cy","Di","Discharged"]"#);
    assert_eq!(cells(&loaded.table, "ward"), r#"["north","north","north",null,"Di",null]"#);
    assert_eq!(cells(&loaded.table, "pay"), "[1,2,3,4,5,null]");
    assert_noted(&loaded, "3 merged ranges, from row 3");
    assert_noted(&loaded, "1 row merged across the whole table as people, from row 8");
    assert_noted(&loaded, "read `icd` as text");
}

#[test]
fn a_formula_with_no_result_is_refused() {
    let options = ReadOptions { sheet: Some("Formula".into()), ..ReadOptions::default() };
    let message = read_file(&fixture("layouts.xlsx"), &options).err().unwrap().to_string();
    assert!(message.contains("row 3: the formula in column 2 was saved with no"), "{message}");
}

#[test]
fn other_workbooks_give_the_same_cells() {
    let read = |name| read_file(&fixture(name), &ReadOptions::default()).unwrap().table;
    let clean = read("payroll.parquet");
    for other in ["payroll.ods", "payroll.xlsb"].map(read) {
        assert!(clean.names().all(|name| cells(&other, name) == cells(&clean, name)));
    }
    assert_eq!(cells(&read("merged.ods"), "ward"), r#"["north","north","south"]"#);
}

#[test]
fn parquet_decimals_of_any_width_and_intervals_are_read() {
    let wide = format!(r#"["-{}.50","1.25"]"#, "9".repeat(60));
    assert_holds("wide.parquet", &[("pay", "[-1.50,2.25]"), ("huge", &wide)]);
    assert_holds("interval.parquet", &[("stay", r#"["P14M3DT4.500S"]"#)]);
}

#[test]
fn a_parquet_footer_with_a_writers_own_fields_is_read() {
    assert_holds("odd-footer.parquet", &[("pay", "[5,6]")]);
}
