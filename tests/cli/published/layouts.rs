//! Tables as people lay them out.

use super::*;

#[track_caller]
fn assert_pinned(table: &str, value: u32) {
    let found = audit(table, "").ok().json();
    let pinned: Vec<_> = list(&found["cells"])
        .iter()
        .filter(|it| it["status"] == "pinned")
        .map(|it| &it["low"])
        .collect();
    assert_eq!(pinned, [value], "{table}\n{found:#}");
}

#[test]
fn each_usual_mark_hides_a_cell() {
    for mark in
        ["*", "x", "c", "[c]", "..", "[REDACTED]", "<5", "<=7", "≤ 7", "1-4", "suppressed", "-", ""]
    {
        assert_pinned(&format!("ward,F,M,Total\nA,{mark},7,10\nB,6,8,14\n"), 3);
    }
    audit("ward,F,M,Total\nA,psst,7,10\nB,6,8,14\nC,6,8,14\n", "")
        .exits(2)
        .says("cell B2")
        .says("--mark");
}

#[test]
fn each_layout_is_read() {
    for table in [
        "ward;F;M;Total\r\nA;*;1.007;1.010\r\nB;6;8;14\r\n",
        "ward,F,M,All\nA,*,\"1,007\",\"1,010\"\nB,6 [r],8,14\n",
        "ward,2022,Note,2023\nA,*,revised,9\nB,37,new,8\n\nTotal,40,,17\n",
        "ward,F,M,Persons\nA,*,4.7E+01,50\nB,6,8E+00,14\n",
        "ward,n\nA,*\nB,20\nAll North,23\nC,10\nD,30\nAll South,40\n",
        "ward,sex,n\nCaf\u{e9},F,*\nCafe\u{301},M,7\nCaf\u{e9}\u{200b},Total,10\nB,F,6\nB,M,8\nB,Total,14\n",
        "ward,n (%)\nA,*\nB,47 (47)\nC,50 (50)\nTotal,100 (100)\n",
        "ward,sex,n\nA,F,*\nA,M,7\nA,Total,10\nB,F,6\nB,M,8\nB,Total,14\n",
        ",2023,,,2024,,\nward,F,M,Total,F,M,Total\nA,*,7,10,5,5,10\nB,6,8,14,9,9,18\n",
        "region,ward,n\nNorth,A,*\n,B,7\n,Total,10\nSouth,C,6\n,D,8\n,Total,14\n",
        "ward,n\nA,*\nB,7\nNorth subtotal,10\nC,6\nD,8\nSouth subtotal,14\nTotal,24\n",
        "ward,n\nNorth,10\n  A,*\n  B,7\nSouth,14\n  C,6\n  D,8\nTotal,24\n",
        "ward,F,M,Total,F (%) [note 1]\nA,*,97,100,3.0\nB,60,40,100,60.0\nC,20,30,50,40.0\n",
        "ward,n,Rate\nA,*,0.03\nB,*,\nC,80,0.8\nD,*,\nE,5,0.05\nTotal,100,1\n",
        "ward,n,%\nA,*,3.0\nB,*,\nC,90,90.0\nD,*,\nTotal,100,100.0\n",
        "Table 1\n\nward,n\nA,*\nB,27\nC,20\n\nTable 2\n\nward,F,M\nA,1,2\nB,13,14\nC,10,10\nNote: made up\n",
    ] {
        assert_pinned(table, 3);
    }
}

#[test]
fn what_is_unclear_stops_with_its_cause() {
    audit("ward,F,M,Total\nA,*,7,10\nB,6,8,15\n", "")
        .exits(2)
        .says("cell D3: the totals do not add up");
    audit("ward,n\nA,*\nB,7\nC,20\nEngland,30\n", "").exits(2).says("--total 'England'");
    assert_eq!(
        ranges(&audit("ward,n\nA,*\nB,7\nC,20\nEngland,30\n", "--total England").ok().json()),
        ["B2 3-3"]
    );
    audit("ward,n,,age,n\nA,*,,young,30\nB,37,,old,10\n", "").exits(2).says("side by side");
    audit("grade,n,Cumulative\nA,10,10\nB,*,13\n", "").exits(2).says("running totals");
    audit("just words\n", "").exits(2).says("found no table");
}

#[test]
fn what_may_tell_more_than_was_read_is_inconclusive() {
    for (table, cause) in [
        (
            "ward,F,M,Total\nA,*,*,50\nB,*,*,50\n\nShares\nward,F,M\nA,6%,94%\nB,74%,26%\n",
            "in no table of counts",
        ),
        ("area,n\nEngland,300\nNorth,120\nSouth,*\nEast,100\n", "--total 'England'"),
        (
            "area,n\nNorth,63\nLeeds,*\nYork,60\nSouth,100\nBath,70\nKent,30\n",
            "`South` could add up",
        ),
        (
            "ward,sex,n\nA,F,*\nA,M,*\nA,Total,50\nB,F,*\nB,M,*\nB,Total,50\nKent,F,40\nKnet,M,60\nKent,Total,100\nC,F,*\nC,M,*\nC,Total,30\n",
            "`Kent` and `Knet` may be one label",
        ),
        (
            "ward,age,n\nKent,old,*\nKent,mid,*\nKnet,young,60\nKent,Total,63\nYork,mid,*\nYork,old,*\nYork,Total,30\nBath,young,9\nBath,Total,9\n",
            "`Kent` and `Knet` may be one label",
        ),
        (
            "ward,F,M,Total\nA,*,*,50\nB,*,*,50\n\nward,F,M,Total\nA,6.5,93.5,100\nB,74,26,100\n",
            "in no table of counts",
        ),
        (
            "ward,n,Percent,Cumulative percent\nA,*,,3\nB,*,,10\nC,90,90,100\nTotal,100,100,\n",
            "go with no column",
        ),
        ("ward,F (n=53),M (n=160)\nA,*,90\nB,50,70\n", "holds a total"),
    ] {
        audit(table, "--fail-on-leak").exits(4).says(cause);
    }
    audit("area,n\nNorth,120\nSouth,*\nEast,100\nWest,90\n", "--fail-on-leak").ok();
    let alike = "ward,age,n\nWard A,old,*\nWard A,mid,*\nWard A,Total,30\nWard B,young,9\nWard B,Total,9\nICU,mid,8\nICU,Total,8\n";
    audit(alike, "--fail-on-leak").ok();
}

#[test]
fn a_workbook_is_read_with_its_merged_headers_and_hidden_sheet() {
    let found = audit(WORKBOOK, "").ok().says("the sheet `working` is hidden").json();
    assert_eq!(ranges(&found), ["B5 3-3", "B2 1-1"]);
    assert_eq!(found["cells"][0]["key"], serde_json::json!({"clinic": "East", "sex": "F"}));
}

#[test]
fn labels_stay_text_on_the_page_and_in_the_terminal() {
    let dir = Workdir::new();
    dir.write("t.csv", "ward,F,M,Total\n<script>\x1b[2J,*,7,10\nB,6,8,14\n");
    let text = dir.run("tables t.csv --out out").ok().text();
    assert!(text.contains("<script>") && !text.contains('\x1b'));
    assert!(!dir.read("out/report.html").contains("<script>"));
}

#[test]
fn a_workbook_with_a_text_box_is_not_protected() {
    let drawn = |shape: &str| {
        let mut book = zip::ZipWriter::new_append(std::io::Cursor::new(WORKBOOK.to_vec())).unwrap();
        book.start_file("xl/drawings/drawing1.xml", zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut book, format!("<xdr:wsDr>{shape}</xdr:wsDr>").as_bytes())
            .unwrap();
        book.finish().unwrap().into_inner()
    };
    let text_box = drawn(
        "<xdr:sp><xdr:txBody><a:p><a:r><a:t>3 of them</a:t></a:r></a:p></xdr:txBody></xdr:sp>",
    );
    assert!(audit(&text_box, "").json()["untested"][0].as_str().unwrap().contains("a text box"));
    audit(&text_box, "--protect safe").exits(2).says("a text box");
    audit(drawn("<xdr:pic/>"), "--protect safe --fail-on-leak").ok();
}
