//! Numbers, missing cells and dates.

use crate::{assert_noted, cells, column, load, load_with};

/// A table whose column `x` holds these cells.
fn holding(cells: &[&str]) -> String {
    cells.iter().fold("who\tx\n".into(), |text, cell| text + "a\t" + cell + "\n")
}

fn read(cells: &[&str]) -> String {
    column(&holding(cells), "x")
}

#[track_caller]
fn assert_unclear(text: &str, words: &str) {
    let doubts = load(text).unwrap().doubts;
    assert!(doubts.iter().any(|doubt| doubt.message.contains(words)), "{text}: {doubts:?}");
}

#[test]
fn formatted_numbers_are_numbers() {
    for (cells, wanted) in [
        (&["1,234.50", "7"][..], "[1234.50,7.00]"),
        (&["£23,600", "£1,000"], "[23600,1000]"),
        (&["1.234,5 €", "-0,5 €"], "[1234.5,-0.5]"),
        (&["1,234", "1,234,567", "12,34,567"], "[1234,1234567,1234567]"),
        (&["1 234", "1'234"], "[1234,1234]"),
        (&["$1,234", "($5)", "$ -"], "[1234,-5,0]"),
        (&["12%", "7.5 %", "0"], "[12.0,7.5,0.0]"),
        (&["1,5E+03", "2,0"], "[1500,2]"),
        (&["80460.00", "5.0"], "[80460,5]"),
    ] {
        assert_eq!(read(cells), wanted);
    }
}

#[test]
fn a_mark_before_three_digits_is_settled_by_the_file_or_the_owner() {
    for text in ["a,x\nq,\"1,234\"\n", "a;x\nq;1.234\n", "a,x\n\"1,5\",1.234\n", "a;x\n1.2;1.234\n"]
    {
        assert_unclear(text, "line 2: in `x`, a comma or point");
    }
    assert_eq!(column("a,x\nq,1.234\n", "x"), "[1.234]");
    assert_eq!(column("a;x\n0,5;1.234\n", "x"), "[1234]");
    assert_eq!(column("a,x\n0.5,\"1,234\"\n", "x"), "[1234]");
    for (mark, wanted) in [("point", "[1234]"), ("comma", "[1.234]")] {
        let loaded = load_with(holding(&["1,234"]), |options| options.decimal = Some(mark.into()));
        assert_eq!(cells(&loaded.table, "x"), wanted);
        assert_noted(&loaded, &format!("decimal {mark}"));
    }
}

#[test]
fn numbers_in_two_styles_or_units_are_not_guessed_at() {
    assert_unclear(&holding(&["1.5", "2.5", "3,5"]), "line 4: `x` is a column of numbers");
    assert_unclear(&holding(&["$5", "€5"]), "line 3: `x` mixes currencies");
    assert_unclear(&holding(&["5%", "0.5"]), "line 3: `x` mixes currencies, or percentages");
}

#[test]
fn what_only_looks_like_a_figure_is_text() {
    for cell in
        ["555-1234", "10.0.0.1", "1.2.10", "E1001", "USD-100", "12:30", "31/02/2024", "012 345"]
    {
        assert_eq!(read(&[cell]), format!("[\"{cell}\"]"));
    }
}

#[test]
fn more_words_mean_missing_among_figures_than_in_text() {
    assert_eq!(read(&["5", "-", "None", "#DIV/0!", "."]), "[5,null,null,null,null]");
    assert_eq!(read(&["Flu", "None", "Nan", "NA", "NULL"]), r#"["Flu","None","Nan",null,null]"#);
    let loaded =
        load_with(holding(&["5", "-999"]), |options| options.missing = vec!["-999".into()]);
    assert_eq!(cells(&loaded.table, "x"), "[5,null]");
    assert_noted(&load(holding(&["5", "n/a"])).unwrap(), "as missing");
}

#[test]
fn dates_become_iso_text() {
    let loaded = load(holding(&["3 Apr 2024", "April 3rd, 2024", "2024/4/3", "NaT"])).unwrap();
    assert_eq!(cells(&loaded.table, "x"), r#"["2024-04-03","2024-04-03","2024-04-03",null]"#);
    assert_noted(&loaded, "date: `x`");
    assert_eq!(read(&["03/04/2024", "13/04/2024"]), r#"["2024-04-03","2024-04-13"]"#);
    assert_eq!(read(&["3/4/99", "4/13/24"]), r#"["1999-03-04","2024-04-13"]"#);
    assert_eq!(
        read(&["2024-04-03 01:00+02:00", "2024-04-03"]),
        r#"["2024-04-02T23:00:00","2024-04-03T00:00:00"]"#
    );
}

#[test]
fn names_clocks_and_zones_are_read_only_in_their_usual_forms() {
    for cell in ["Tues, 3 Sept 2024 12:30 am", "3 SEP 2024 6:00 +0530", "2024-09-03 02:30 UTC+02"] {
        assert_eq!(read(&[cell]), r#"["2024-09-03T00:30:00"]"#);
    }
    for cell in ["3 Mayo 2024", "3 May 2024 9:5", "3 May 2024 13:00 PM", "3 May 2024 9:00+15"] {
        assert_eq!(read(&[cell]), format!("[\"{cell}\"]"));
    }
}

#[test]
fn the_order_of_day_and_month_is_not_guessed() {
    let text = holding(&["01/01/2024", "03/04/2024"]);
    assert_unclear(&text, "line 3: the dates in `x` could have the day or the month first");
    let loaded = load_with(&text, |options| options.dates = Some("mdy".into()));
    assert_eq!(cells(&loaded.table, "x"), r#"["2024-01-01","2024-03-04"]"#);
    assert_unclear(&holding(&["13/04/2024", "04/13/2024"]), "`x` is a column of dates");
}

#[test]
fn a_guessed_mark_is_noted_and_a_known_one_is_not() {
    let text = holding(&["56.100", "803"]);
    assert_noted(&load(&text).unwrap(), "give --decimal comma");
    assert_noted(&load("a;x\n0,5;1.234\n").unwrap(), "give --decimal point");
    assert_eq!(load_with(&text, |options| options.decimal = Some("point".into())).notes.len(), 1);
    assert_eq!(load(holding(&["56.100", "8.5"])).unwrap().notes.len(), 1);
}

#[test]
fn spellings_of_one_number_merge_aloud_unless_the_file_calls_them_strings() {
    for pair in [["5.5", "5.50"], ["1000", "1E3"], ["+47", "47"]] {
        let loaded = load(holding(&pair)).unwrap();
        assert_eq!(loaded.table.column("x").unwrap().domain().len(), 1);
        assert_noted(&loaded, "if they are codes, give --text");
    }
    assert_eq!(load(holding(&["5.50", "5.50", "6.5"])).unwrap().notes.len(), 1);
    assert_eq!(column(r#"[{"x": "5.5"}, {"x": "5.50"}]"#, "x"), r#"["5.5","5.50"]"#);
    assert!(!column(r#"[{"x": 5.5}, {"x": "5.50"}]"#, "x").contains('"'));
}

#[test]
fn months_that_do_not_sort_are_noted() {
    for months in [["Jan-24", "Feb-23"], ["3/2021", "12/2020"]] {
        assert_noted(&load(holding(&months)).unwrap(), "does not sort by time");
    }
    assert_eq!(load(holding(&["2024-01", "2023-02"])).unwrap().notes.len(), 1);
}

#[test]
fn categories_that_are_nearly_the_same_stay_apart_with_a_note() {
    for other in ["malmö", "Malmo\u{308}", "Malmö.", "Ｍalmö"] {
        let loaded = load(format!("site,pay\nMalmö,1\n{other},2\nOslo,3\n")).unwrap();
        assert_eq!(loaded.table.columns()[0].domain().len(), 3);
        assert_noted(&loaded, "`site` with values kept apart");
    }
    assert_eq!(load("site,pay\nMalmö,1\nMalmo,2\n").unwrap().notes.len(), 1);
}
