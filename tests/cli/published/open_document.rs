//! Tables in an `.ods` workbook.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{audit, ranges};
use crate::fuzz::assert_survived;
use crate::fuzz::mutation::{cases, mutated};

const HIDDEN: &str =
    r#"<table:table-cell office:value-type="string"><text:p>*</text:p></table:table-cell>"#;

fn number(value: u32, shown: &str) -> String {
    format!(
        r#"<table:table-cell office:value-type="float" office:value="{value}"><text:p>{shown}</text:p></table:table-cell>"#
    )
}

/// Wards A and B with these cells, and a total of 30.
fn content(a: &str, b: &str) -> String {
    let text = |text| HIDDEN.replace('*', text);
    let rows = [("ward", &*text("n")), ("A", a), ("B", b), ("Total", &number(30, "30"))]
        .map(|(label, cell)| format!("<table:table-row>{}{cell}</table:table-row>", text(label)));
    format!(
        r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="Wards">{}</table:table></office:spreadsheet></office:body></office:document-content>"#,
        rows.concat()
    )
}

fn workbook(a: &str, b: &str) -> Vec<u8> {
    packed(&content(a, b))
}

fn packed(content: &str) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", content),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(part.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn it_is_audited_but_not_written() {
    let leaky = workbook(HIDDEN, &number(27, "27"));
    assert_eq!(ranges(&audit(&leaky, "").ok().json()), ["B2 3-3"]);
    audit(&leaky, "--protect safe").exits(2).says("Save it as .xlsx");
    audit(workbook(HIDDEN, HIDDEN), "--fail-on-leak").ok();
}

#[test]
fn what_it_holds_beside_its_cells_is_inconclusive() {
    let comment = "<office:annotation><text:p>was 3</text:p></office:annotation><text:p>";
    for (cell, cause) in [
        (HIDDEN.replace("<text:p>", comment), "a comment"),
        (
            HIDDEN.replace("</text:p>", "</text:p><draw:frame><draw:text-box/></draw:frame>"),
            "a text box",
        ),
        (HIDDEN.replace("office:", r#"table:formula="of:=IF(3&lt;5;1)" office:"#), "a formula"),
    ] {
        audit(workbook(&cell, HIDDEN), "--fail-on-leak").exits(4).says(cause);
    }
    for shown in ["c", "&lt;5", "≤5", "1-4", ""] {
        let masked = workbook(&number(3, shown), &number(27, "27"));
        audit(masked, "--fail-on-leak").exits(4).says("a number format hides");
    }
}

#[test]
fn fuzzed_content_gives_a_result_or_an_error() {
    let valid = content(HIDDEN, &number(27, "27"));
    for mut rng in cases() {
        let input = mutated(&valid, &mut rng);
        assert_survived(&audit(packed(&input), ""), &input);
    }
}
