//! Separators, quotes, encodings, and what stands around a table.

use spillcheck_files::find_column;

use crate::{assert_noted, assert_refused, cells, column, load, load_with};

#[test]
fn the_separator_is_told_from_the_same_signs_in_cells() {
    for text in [
        "who;pay\nDoe, J;1,5\nRoe, K;2,5\n",
        "who, in full;pay\nDoe, J;1.5\nRoe, K;2.5\n",
        "tags,pay\na;b,1.5\nc;d,2.5\n",
        "who\tpay\na,b|c\t1.5\nd,e|f\t2.5\n",
        "sep=:\nwho:pay\na:1.5\nb:2.5\n",
    ] {
        assert_eq!(column(text, "pay"), "[1.5,2.5]", "{text}");
    }
    let spaced = load_with("who pay\na 1\n", |options| options.separator = Some("space".into()));
    assert_eq!(cells(&spaced.table, "pay"), "[1]");
}

#[test]
fn quotes_may_be_padded_single_or_escaped_with_a_backslash() {
    assert_eq!(column("id, who\n1, \"Doe,J \"\"K\"\"\" \n", "who"), r#"["Doe,J \"K\""]"#);
    assert_eq!(column("'id','who'\n1,'Doe,J'\n", "who"), r#"["Doe,J"]"#);
    assert_eq!(column("id,who\n1,\"a \\\"b\\\",c\"\n", "who"), r#"["a \"b\",c"]"#);
    assert_eq!(column("id,dir\n1,\"C:\\\"\n2,D\n", "dir"), r#"["C:\\","D"]"#);
    assert_eq!(column("id,zip\n1,=\"007\"\n", "zip"), r#"["007"]"#);
}

#[test]
fn text_that_is_not_utf_8_is_decoded_and_said_to_be() {
    let western = load(b"site\nTroms\xf8\n").unwrap();
    assert_eq!(cells(&western.table, "site"), r#"["Tromsø"]"#);
    assert_noted(&western, "windows-1252");
    let czech = load_with(b"site\n\xf8eka\n", |options| options.encoding = Some("cp1250".into()));
    assert_eq!(cells(&czech.table, "site"), r#"["řeka"]"#);
}

#[test]
fn titles_comments_and_footnotes_are_skipped_aloud() {
    let loaded = load(
        "Payroll,,,\nSaved:,2024-04-03,,\n,,,\nid,site,grade,pay\n1,a,1,5\n# checked\n\
         id,site,grade,pay\n2,b,1,6\n3,b,2,7\n\nSource: the office\n",
    );
    let loaded = loaded.unwrap();
    assert_eq!(cells(&loaded.table, "pay"), "[5,6,7]");
    for skipped in [
        "2 title rows, the first on line 1",
        "1 comment row, on line 6",
        "1 repeated header row, on line 7",
        "1 footnote row, on line 11",
        "1 row in which every cell is empty",
    ] {
        assert_noted(&loaded, skipped);
    }
}

#[test]
fn a_nearly_empty_row_among_the_others_is_a_row() {
    assert_eq!(column("id,pay\na,1\n\nb,\nc,3\nd,\n", "id"), r#"["a","b","c","d"]"#);
    assert_refused("id,pay\na,1\n\nb\nc,3\n", "line 4: the row has 1 cell");
}

#[test]
fn a_row_of_data_is_never_taken_for_the_header_under_a_title() {
    assert_refused("Payroll\nAda,Oslo,5\nBo,Lima,6\nCy,Pune,7\n", "--header-row");
    assert_refused("Payroll\nAda,Oslo,ill\nBo,Oslo,well\nCy,Lima,ill\n", "--header-row");
    assert_eq!(column(",pay\n0,5\n1,6\n", "column_1"), "[0,1]");
}

#[test]
fn the_header_is_where_the_owner_says() {
    let text = "staff,money\nid,pay\n1,5\n";
    assert_eq!(cells(&load_with(text, |options| options.header_row = Some(2)).table, "pay"), "[5]");
    let bare = load_with("1,5\n2,6\n", |options| options.header_row = Some(0));
    assert_eq!(cells(&bare.table, "column_2"), "[5,6]");
}

#[test]
fn a_trailing_separator_adds_no_column_and_hides_no_shifted_row() {
    for text in ["id,pay,\n1,5,\n2,6,\n", "id,pay\n1,5,\n2,6,\n", "id,pay,\n1,5\n2,6\n"] {
        assert!(load(text).unwrap().table.names().eq(["id", "pay"]), "{text}");
    }
    assert_refused("who,pay\nAda,5\nDoe, J,\nBo,6\n", "line 3: the row has 3 cells");
}

#[test]
fn repeated_names_are_numbered_only_on_request() {
    let text = "pay,pay_2,pay\n1,2,3\n";
    assert_refused(text, "--rename-duplicates");
    let loaded = load_with(text, |options| options.rename_duplicates = true);
    assert!(loaded.table.names().eq(["pay", "pay_2", "pay_3"]));
}

#[test]
fn a_name_is_found_in_any_case_unless_two_columns_would_do() {
    let find = |given| find_column(given, ["base_pay", "id", "ID"].into_iter());
    assert_eq!(
        ["Base Pay", "ID", "Id", "pay"].map(find),
        [Some("base_pay"), Some("ID"), None, None]
    );
}

#[test]
fn json_keys_are_columns_and_an_absent_one_is_missing() {
    let rows = [r#"{"pay": 1.234, "ill": true}"#, r#"{"zip": "007", "pay": null}"#];
    for text in [rows.join("\r\n\n"), format!("[{}]", rows.join(",\n"))] {
        let table = load_with(text, |options| options.decimal = Some("comma".into())).table;
        let found = ["pay", "ill", "zip"].map(|name| cells(&table, name));
        assert_eq!(found, ["[1.234,null]", r#"["true",null]"#, r#"[null,"007"]"#]);
    }
    assert_refused("{\"a\": 1}\n{\"a\": }\n", "line 2: this is not valid JSON");
    assert_refused("{\"a\": 1}\n[1]\n", "line 2: a row must be a JSON object");
}

#[test]
fn a_bare_nan_in_json_is_missing_and_a_quoted_one_is_left_alone() {
    let text = r#"{"who": "a \"NaN\" \\", "pay": NaN}"#;
    assert_eq!([column(text, "who"), column(text, "pay")], [r#"["a \"NaN\" \\"]"#, "[null]"]);
}
