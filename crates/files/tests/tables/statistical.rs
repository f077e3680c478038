//! Stata and SPSS, and the top-coding that survey files have.

use crate::{assert_noted, assert_refused, cells, column, fixture, load};

const SURVEYS: [&str; 4] = ["survey-114.dta", "survey-118.dta", "survey.sav", "survey.zsav"];

#[test]
fn labels_dates_and_missing_codes_are_read_as_their_program_shows_them() {
    for name in SURVEYS {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let loaded = load(&bytes).unwrap();
        for (column, wanted) in [
            ("name", r#"["Åse","Bo",null]"#),
            ("smoker", r#"["yes","no",null]"#),
            ("weight", "[70.5,null,0.1]"),
            ("visits", "[1,2,99]"),
            ("seen", r#"["2024-04-03",null,"1959-12-31"]"#),
        ] {
            assert_eq!(cells(&loaded.table, column), wanted, "{name}");
        }
        assert_noted(&loaded, "read `smoker` by value labels");
        assert_noted(&loaded, "read `visits` as codes");
        assert_refused(&bytes[..bytes.len() * 3 / 4], "damaged");
    }
}

#[test]
fn a_damaged_survey_gives_a_table_or_an_error_that_quotes_no_cell() {
    for name in SURVEYS {
        let clean = std::fs::read(fixture(name)).unwrap();
        for at in (0..clean.len()).step_by(7) {
            let mut bytes = clean.clone();
            bytes[at] ^= 0x55;
            assert!(
                !load(bytes).is_err_and(|error| error.to_string().contains("Åse")),
                "{name} {at}"
            );
        }
    }
}

#[test]
fn top_and_bottom_codes_keep_their_order() {
    assert_eq!(
        column("id,age\n1,<18\n2,18\n3,89\n4,>89\n5,\n6,40\n", "age"),
        "[17,18,89,90,null,40]"
    );
    assert_eq!(column("id,age\n1,90+\n2,18\n3,90 and over\n4,5\n5,6\n", "age"), "[90,18,90,5,6]");
    assert_eq!(column("id,x\n1,< 0.5\n2,0.50\n3,2.25\n", "x"), "[0.49,0.50,2.25]");
    assert_eq!(column("id,x\n1,\"$9,000\"\n2,\"$10,000+\"\n3,$5\n", "x"), "[9000,10000,5]");
    assert_noted(&load("id,age\n1,90+\n2,18\n3,7\n").unwrap(), "top- or bottom-coded");
}

#[test]
fn a_code_that_overlaps_other_cells_or_stands_beside_a_stray_word_is_unclear() {
    for (rows, words, kept) in [
        ("1,<5\n2,3\n3,9\n", "has no order", r#"["<5","3","9"]"#),
        ("1,<5\n2,<9\n3,20\n4,30\n", "has no order", r#"["<5","<9","20","30"]"#),
        ("1,<5\n2,low\n3,20\n4,30\n", "is not a number", r#"["<5","low","20","30"]"#),
    ] {
        let loaded = load(format!("id,x\n{rows}")).unwrap();
        assert!(loaded.doubts[0].message.contains(words), "{:?}", loaded.doubts);
        assert_eq!(cells(&loaded.table, "x"), kept);
    }
}
