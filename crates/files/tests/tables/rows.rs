//! Every person is one row, and nothing else is.

use crate::{assert_noted, assert_refused, cells, column, load, load_with};

#[test]
fn two_stray_quotes_do_not_make_one_cell_of_the_rows_between() {
    for (text, rows) in [
        ("who\tpay\tnote\na\t1\t\"\nb\t2\tx\n\nc\tn/a\tx\nd\t4\t\"\n", 4),
        ("who,note,pay\na,\"see HR,1\nb,x,lots\nc,27\",3\n", 3),
        ("who,note,pay\na,\",1\nb,\",2", 2),
        ("who,note,pay\na,\",1\nb,\",2\n", 2),
    ] {
        for text in ["\n", "\r\n", "\r"].map(|ending| text.replace('\n', ending)) {
            assert_refused(&text, "line 2: a quote opens a cell of several lines");
            assert_refused(&text, "--quote");
            let height =
                |quote: &str| load_with(&text, |o| o.quote = Some(quote.into())).table.height();
            assert_eq!([height("none"), height("double")], [rows, 1], "{text:?}");
        }
    }
    assert_refused("a,b\n1,\"\n2,x\n", "--quote");
}

#[test]
fn a_cell_of_several_lines_needs_no_flag() {
    for address in
        ["1 High St\nOslo", "Flat 2, High St\nOslo, NO", "Ada\nFlat 2, High St, Oslo\nNO"]
    {
        let loaded = load(format!("who,address,pay\na,\"{address}\",1\nb,x,2\n")).unwrap();
        assert_eq!(cells(&loaded.table, "pay"), "[1,2]");
        assert_noted(&loaded, "1 row with a quoted cell of several lines, from line 2");
    }
    assert_eq!(load("who,pay\r\n\"a\",1\r\nb,2").unwrap().notes.len(), 1);
}

#[test]
fn a_first_row_of_data_is_refused_and_not_shown() {
    for text in [
        "MARK,MARK@a.no,56100\nBo,bo@a.no,76000\n",
        "MARK,Oslo,\"$56,100\"\nBo,Lima,\"$76,000\"\n",
        "MARK,Oslo,1,\nBo,Lima,4,76000\n",
        "MARK,2024-04-03\nBo,2023-01-09\n",
        "MARK,0150\nBo,0364\n",
        "MARK,1985\nBo,1990\n",
        "MARK,Oslo,\nBo,Oslo,5\n",
        "MARK,0,1\nBo,0,0\nCy,1,1\n",
    ] {
        let message = load(text).err().unwrap().to_string();
        assert!(message.contains("--header-row") && !message.contains("MARK"), "{message}");
        let bare = load_with(text, |options| options.header_row = Some(0));
        assert_eq!(bare.table.height(), text.lines().count());
    }
}

#[test]
fn years_days_and_column_numbers_may_name_columns_of_amounts() {
    for names in ["2023,2024", "2010,2020", "pay,2024", "2024-01-01,2024-02-01", "0,1"] {
        assert_eq!(column(&format!("who,{names}\na,50,60\nb,70,80\n"), "who"), r#"["a","b"]"#);
    }
}

#[test]
fn a_table_nested_in_one_json_object_is_refused() {
    assert_refused(r#"{"Ada": {"pay": 1}, "Bo": {"pay": 2}}"#, "one for each row");
    assert_refused(r#"{"columns": ["pay"], "data": [[1], [2]]}"#, "one for each row");
    assert_eq!(column(r#"{"pay": 1, "tags": [1]}"#, "pay"), "[1]");
}

const PEOPLE: &str = "a,x,1000\nb,x,2100\nc,y,3200\nd,y,4300\n";

#[test]
fn a_total_is_skipped_with_the_statistics_and_remarks_under_it() {
    for (foot, note) in [
        ("Average,,2650", "skipped 2 totals rows, the first on line 6"),
        ("Source: HR,,", "skipped 1 footnote row, on line 7"),
    ] {
        let loaded = load(format!("who,site,pay\n{PEOPLE}Total,,10600\n{foot}\n")).unwrap();
        assert_eq!(cells(&loaded.table, "pay"), "[1000,2100,3200,4300]");
        assert_noted(&loaded, note);
    }
}

#[test]
fn totals_among_the_people_are_noted() {
    let around = |row: &str| load(format!("who,site,pay\n{PEOPLE}{row}\n{PEOPLE}")).unwrap();
    for row in ["Oslo Total,,7", "e,Subtotal,7", "Average,,7", "e,x,10600", "e,x,21200"] {
        assert_noted(&around(row), "line 6 looks like a row of totals");
    }
    assert_eq!(around("Total Care,Average,7").notes.len(), 1);
    let twice = load(format!("who,site,pay\n{PEOPLE}e,x,10600\n{PEOPLE}f,x,10600\ng,x,21200\n"));
    assert_noted(&twice.unwrap(), "2 more rows (line 11, line 12)");
}

#[test]
fn what_r_and_a_database_shell_add_needs_no_flag() {
    let r = load("\"who\"\t\"pay\"\n\"1\"\t\"a\"\t5\n\"2\"\t\"b\"\t6\n").unwrap();
    assert_eq!(cells(&r.table, "pay"), "[5,6]");
    assert_noted(&r, "row numbers");
    assert_refused("id,pay\n1,5,5\n2,6,5\n", "line 2: the row has 3 cells");
    let psql = load("who|pay\na|5\nb|6\n(2 rows)\n").unwrap();
    assert_eq!(cells(&psql.table, "pay"), "[5,6]");
    assert_noted(&psql, "skipped 1 footnote row, on line 4");
}
