//! Seeded property tests of whole files.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spillcheck_table::Value;

use crate::{fixture, load, load_with};

/// Pieces that steer the reader. Every cell of any length holds a `MARK`.
const PIECES: &[&[u8]] = &[
    b",",
    b",",
    b";",
    b"\t",
    b"\n",
    b"\n",
    b"\n",
    b"\r",
    b"\"",
    b"'",
    b"\\",
    b" ",
    b"#",
    b"=",
    b"1",
    b"0",
    b".",
    b"234",
    b"-",
    b"/",
    b":",
    b"$",
    b"%",
    b"NA",
    b"MARK",
    b"Total",
    b"sep=",
    b"{\"a\":",
    b"}",
    b"\xff\xfe",
    b"\xc3\xa9",
    b"\xe9",
    b"\x1a",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_a_table_or_an_error_and_no_cell_is_quoted(
        header in prop::sample::select(&["", "a,b\n1,2\n", "a;b;c\n1;2;3\n"][..]),
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40),
    ) {
        match load([header.as_bytes(), &pieces.concat()].concat()) {
            Ok(loaded) => {
                prop_assert!(loaded.table.height() > 0);
                let said = format!("{:?}{:?}", loaded.notes, loaded.doubts);
                prop_assert!(header.is_empty() || !said.contains("MARK"), "{said}");
            }
            Err(error) => prop_assert!(!error.to_string().contains("MARK"), "{error}"),
        }
    }

    #[test]
    fn text_cells_read_back_in_any_dialect(
        rows in prop::collection::vec(prop::array::uniform3("x[a-cé,;|\t \"'\n]{0,5}y"), 1..8),
        separator in prop::sample::select(&b",;|\t"[..]),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        always_quote: bool,
    ) {
        let sign = char::from(separator).to_string();
        let written = |cell: &String| match always_quote || cell.contains([char::from(separator), '"', '\n']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        let lines = rows.iter().map(|row| row.each_ref().map(written).join(&sign) + ending);
        let text = ["p", "q", "r"].join(&sign) + ending + &lines.collect::<String>();
        let table = match load(&text) {
            Err(error) if error.to_string().contains("lines that look like rows") => {
                load_with(&text, |options| options.quote = Some("double".into())).table
            }
            loaded => loaded.unwrap().table,
        };
        prop_assert_eq!(table.height(), rows.len());
        for (at, row) in rows.iter().enumerate() {
            let found: Vec<_> = table.columns().iter().map(|column| column.value(at)).collect();
            prop_assert_eq!(found, row.each_ref().map(|cell| Value::from(cell.as_str())));
        }
    }

    #[test]
    fn a_parquet_file_with_a_changed_byte_loses_no_row_in_silence(
        at: prop::sample::Index,
        byte: u8,
    ) {
        let mut bytes = std::fs::read(fixture("types.parquet")).unwrap();
        *at.get_mut(&mut bytes) = byte;
        prop_assert_eq!(load(bytes).map_or(3, |loaded| loaded.table.height()), 3);
    }
}
