//! Reading and writing CSV.

use spillcheck_files::{read_written, write_csv};

use crate::{assert_noted, assert_refused, cells, column, file, load, load_with};

#[test]
fn padding_and_a_byte_order_mark_are_dropped() {
    let csv = "\u{feff}age , job\n 39,  State gov \n50\t, Private\n";
    assert_eq!(column(csv, "age"), "[39,50]");
    assert_eq!(column(csv, "job"), r#"["State gov","Private"]"#);
}

#[test]
fn question_marks_and_empty_cells_are_missing() {
    let csv = "id,pay,job\n1, ?,?\n2,,\n3,0,cook\n";
    assert_eq!(column(csv, "pay"), "[null,null,0]");
    assert_eq!(column(csv, "job"), r#"[null,null,"cook"]"#);
}

#[test]
fn nan_is_missing_among_numbers_and_never_zero() {
    let csv = "pay,country\nNaN,NA\nnan,NO\nNA,PE\n4,IN\n";
    assert_eq!(column(csv, "pay"), "[null,null,null,4]");
    assert_eq!(column(csv, "country"), r#"["NA","NO","PE","IN"]"#);
}

#[test]
fn blank_lines_are_not_rows() {
    assert_eq!(column("\na,b\n\n1,2\r\n\r\n  \n,\n3,4\n\n", "a"), "[1,3]");
}

#[test]
fn exponents_and_large_numbers_are_exact() {
    assert_eq!(column("n\n1e+05\n-2.5E3\n", "n"), "[100000,-2500]");
    assert_eq!(column("n\n125e-3\n0.001\n", "n"), "[0.125,0.001]");
    let large = "9223372036854775807,-9223372036854775809,9007199254740993";
    assert_eq!(column(&format!("n\n{}", large.replace(',', "\n")), "n"), format!("[{large}]"));
}

#[test]
fn codes_and_columns_named_as_text_keep_their_spelling() {
    assert_eq!(column("zip\n007\n120\n", "zip"), r#"["007","120"]"#);
    let loaded = load_with("n\n1.0\n1e2\n", |options| options.text = vec!["N".into()]);
    assert_eq!(cells(&loaded.table, "n"), r#"["1.0","1e2"]"#);
}

#[test]
fn text_among_numbers_is_reported_with_its_line() {
    for odd in ["lots", "inf", "1e999999", "\"1,20,0\""] {
        let doubts = load(format!("id,pay\n1,5\n\n2,{odd}\n3,7\n")).unwrap().doubts;
        assert_eq!(doubts.len(), 1, "{odd}");
        assert!(doubts[0].message.contains("line 4: `pay` is a column of numbers"), "{odd}");
    }
}

#[test]
fn a_ragged_row_is_named_by_the_line_that_an_editor_shows() {
    for ending in ["\n", "\r\n", "\r"] {
        let csv =
            |last: &str| format!("a,b\n1,2\n\n\"two\nlines\",3\n\n{last}\n").replace('\n', ending);
        assert_refused(csv("4"), "line 7: the row has 1 cell");
        assert_refused(csv("4,5,6"), "line 7: the row has 3 cells");
    }
}

#[test]
fn an_unclosed_quote_does_not_swallow_the_rows_after_it() {
    assert_refused("a,b\n1,2\n3,\"four\n5,6\n", "line 3: a quote is opened and never closed");
    assert_refused("a,b\n1,2\n\"3,four\n5,6\n", "line 3: a quote is opened and never closed");
    assert_refused("a,b\n1,\"two\n3,\"four\"\n5,6\n", "line 2: a quote is opened");
    assert_eq!(column("a,b\n1,5\" nail\n2,\"a \"\"b\"\"\"\n", "b"), r#"["5\" nail","a \"b\""]"#);
}

#[test]
fn numbers_with_units_are_text_with_a_note() {
    assert_noted(&load("id,load\nE1,12 kg\nE2,7 kg\n").unwrap(), "read `load` as text");
    assert_eq!(load("id,form\nE1,9th\nE2,7th\n").unwrap().notes.len(), 1);
}

#[test]
fn a_row_of_totals_is_skipped_if_it_says_so_and_else_draws_a_note() {
    let ending = |last: &str| {
        load(format!("who,ill,pay\na,1,10\nb,0,20\nc,0,30\nd,0,40\n{last}\n")).unwrap()
    };
    assert_noted(&ending("Total,1,100"), "skipped 1 totals row, on line 6");
    assert_eq!(ending("Total,1,100").table.height(), 4);
    assert_noted(&ending("e,1,100"), "line 6 looks like a row of totals: its `pay`");
    assert_eq!(ending("e,1,50").notes.len(), 1);
}

#[test]
fn files_that_hold_no_table_are_refused() {
    assert_refused("\n\n", "empty");
    assert_refused("a,b\n", "no rows");
    assert_refused("a,b,a\n1,2,3\n", "columns 1 and 3 have the same name");
    assert_refused(b"a,b\n1,caf\xc3\xa9\n3,caf\xe9\n", "line 3: the text is not UTF-8");
    assert_refused(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "this is not CSV");
}

#[test]
fn what_is_written_reads_back_the_same() {
    let wide = "pay,note,zip\n-0.05,\"a,\"\"b\"\"\nc\",007\n,Tromsø,\n9223372036854775808,,12\n";
    for csv in [wide, "only\n1\n?\n3\n"] {
        let table = load(csv).unwrap().table;
        let mut written = Vec::new();
        write_csv(&table, &mut written).unwrap();
        let scales: Vec<_> = table.columns().iter().map(|column| column.kind().scale()).collect();
        let again = read_written(file(written).path(), &scales).unwrap();
        assert_eq!(again.height(), 3);
        for column in table.columns() {
            assert_eq!(cells(&again, column.name()), cells(&table, column.name()));
        }
    }
}
