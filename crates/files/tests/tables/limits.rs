//! Input past a limit is refused with that limit.

use std::io::{Cursor, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use spillcheck_files::{ReadOptions, read_file};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{assert_refused, file, fixture, load};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// `types.xlsx` with these rows in its first sheet.
fn workbook(rows: &str) -> Vec<u8> {
    let mut old = ZipArchive::new(std::fs::File::open(fixture("types.xlsx")).unwrap()).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let (mut part, mut text) = (old.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut text).unwrap();
        if text.contains("<row ") {
            text = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        }
        new.start_file(part.name().unwrap(), SimpleFileOptions::default()).unwrap();
        new.write_all(text.as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn a_table_may_have_16_384_columns_and_no_more() {
    let wide = |columns: usize| {
        let names: Vec<_> = (0..columns).map(|n| format!("c{n}")).collect();
        format!("{}\n{}\n", names.join(","), vec!["1"; columns].join(","))
    };
    assert_eq!(load(wide(16_384)).unwrap().table.columns().len(), 16_384);
    assert_refused(wide(16_385), "more than 16,384 columns");
}

#[test]
fn a_cell_may_be_1_mib_and_no_longer() {
    let long = |bytes: usize| format!("id,note\n1,{}\n", "x".repeat(bytes));
    assert!(load(long(1 << 20)).is_ok());
    assert_refused(long((1 << 20) + 1), "line 2: a cell is longer than 1 MiB");
}

#[test]
fn too_many_rows_are_refused() {
    assert_refused("n\n".to_string() + &"1\n".repeat(20_000_001), "more than 20,000,000 rows");
}

#[test]
fn too_large_a_file_is_refused_unread() {
    let sparse = file("");
    sparse.as_file().set_len(4_000_000_001).unwrap();
    let error = read_file(sparse.path(), &ReadOptions::default()).err().unwrap();
    assert!(error.to_string().contains("larger than 4 GB"));
}

#[test]
fn a_small_file_cannot_unpack_to_fill_the_memory() {
    let limit = "unpacks to more than 128 MB";
    assert_refused(gzip(&"1".repeat(1 << 20)).repeat(300), limit);
    assert_refused(std::fs::read(fixture("bomb.parquet")).unwrap(), limit);
    assert_refused(workbook(&" ".repeat(130_000_000)), limit);
}

#[test]
fn a_workbooks_far_corners_cost_no_more_than_its_cells() {
    let row = |line: u32, column: &str| {
        format!(r#"<row r="{line}"><c r="{column}{line}"><v>1</v></c></row>"#)
    };
    let table = load(workbook(&(row(1, "A") + &row(1_048_576, "XFD")))).unwrap().table;
    assert_eq!((table.height(), table.columns().len()), (1, 2));
}

#[test]
fn gzip_that_is_cut_short_gives_no_partial_table() {
    let packed = gzip("id,pay\n1,5\n2,6\n");
    assert_eq!(load(&packed).unwrap().table.height(), 2);
    assert_refused(&packed[..packed.len() - 4], "cut short");
}
