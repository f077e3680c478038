//! Tables inside zip files, folders and JSON objects, and files that are known and not read.

use std::io::{Cursor, Write};

use spillcheck_files::{ReadOptions, read_file};
use zip::write::SimpleFileOptions;

use crate::{assert_noted, assert_refused, cells, column, fixture, load};

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_zip_of_one_table_is_that_table() {
    let csv = &b"id,pay\n1,5\n2,6\n"[..];
    let from_a_mac =
        zipped(&[("x/pay.csv", csv), ("__MACOSX/x/._pay.csv", b"\0"), ("x/.DS_Store", b"\0")]);
    assert_eq!(cells(&load(&from_a_mac).unwrap().table, "pay"), "[5,6]");
    for name in ["payroll.parquet", "payroll.ods"] {
        let inner = std::fs::read(fixture(name)).unwrap();
        assert_eq!(load(zipped(&[(name, &inner)])).unwrap().table.height(), 240);
    }
    assert_refused(zipped(&[("a.csv", csv), ("b.csv", csv)]), "holds `a.csv`, `b.csv`");
    assert_refused(zipped(&[("a.zip", &from_a_mac)]), "inside another");
}

#[test]
fn a_folder_of_parts_is_one_table_with_its_partitions_as_columns() {
    let folder = tempfile::tempdir().unwrap();
    let put = |place: &str, name: &str| {
        let path = folder.path().join(place);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(fixture(name), path).unwrap();
    };
    let read = || read_file(folder.path(), &ReadOptions::default()).map_err(|it| it.to_string());
    put("site=S%C3%A3o%20Paulo/0.parquet", "codes.parquet");
    put("site=__HIVE_DEFAULT_PARTITION__/0.parquet", "codes.parquet");
    put("_SUCCESS", "types.xlsx");
    let loaded = read().unwrap();
    assert_eq!(
        cells(&loaded.table, "site"),
        r#"["São Paulo","São Paulo","São Paulo",null,null,null]"#
    );
    assert_noted(&loaded, "read `icd` as text");
    for (place, name, words) in [
        ("site=Z/0.parquet", "types.parquet", "differ in their columns"),
        ("a.xlsx", "types.xlsx", "holds other files"),
        ("_delta_log/0.json", "types.xlsx", "Delta"),
    ] {
        put(place, name);
        assert!(read().err().unwrap().contains(words), "{words}");
    }
}

#[test]
fn json_rows_may_be_wrapped_in_an_object() {
    let rows = r#"[{"pay": 5}, {"pay": 6}]"#;
    for wrapper in [
        r#"{"data": ROWS}"#,
        "{\n  \"count\": 2,\n  \"result\": {\"records\": ROWS}\n}",
        r#"{"schema": {"fields": [{"name": "pay"}]}, "data": ROWS}"#,
    ] {
        assert_eq!(column(&wrapper.replace("ROWS", rows), "pay"), "[5,6]");
    }
    assert_refused(format!(r#"{{"a": {rows}, "b": {rows}}}"#), "2 lists of objects");
}

#[test]
fn a_known_format_that_is_not_read_is_named() {
    assert_refused(b"SQLite format 3\0\x10\0", "an SQLite database");
    assert_refused(b"\x01\x02\x03\x04\x05\x06\x07\x08DUCK@\0", "a DuckDB database");
    assert_refused(b"ARROW1\0\0\xff\xff", "a Feather file");
    assert_refused(b"HEADER RECORD*******LIBRARY HEADER RECORD\0\x01", "a SAS transport file");
    assert_eq!(column("ORCID,pay\n1,5\n", "pay"), "[5]");
}
