//! Formats that are recognised and not read.

use crate::error::Fault;

const UNPACK: &str = "unpack it first";
const PANDAS_SAS: &str = "save it as CSV, with PROC EXPORT or with pandas' `read_sas` and `to_csv`";
const FEATHER: &str = "save it as Parquet, with pandas' `read_feather` and `to_parquet`";
const R: &str = "save it as CSV, with R's `write.csv`";
const EXPORT: &str = "export the table as CSV or Parquet";

/// Where a signature starts, its bytes, what the file is, and what to do.
const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
    (12, b"\xc2\xea\x81\x60\xb3\x14\x11\xcf", "a SAS data set", PANDAS_SAS),
    (0, b"HEADER RECORD*******LIB", "a SAS transport file", PANDAS_SAS),
    (
        0,
        b"SQLite format 3\0",
        "an SQLite database",
        "export a table with: sqlite3 -csv -header FILE 'SELECT * FROM NAME'",
    ),
    (8, b"DUCK", "a DuckDB database", "export a table with: COPY NAME TO 'table.parquet'"),
    (0, b"ARROW1\0", "a Feather file", FEATHER),
    (0, b"FEA1", "a Feather file", FEATHER),
    (0, b"Obj\x01", "an Avro file", EXPORT),
    (0, b"ORC", "an ORC file", "save it as Parquet, with pandas' `read_orc` and `to_parquet`"),
    (0, b"\x89HDF\r\n", "an HDF5 file", EXPORT),
    (0, b"\0\x01\0\0Standard ", "an Access database", EXPORT),
    (0, b"X\n\0\0\0", "an R object", R),
    (0, b"RDX2\n", "an R workspace", R),
    (0, b"RDX3\n", "an R workspace", R),
    (0, b"\x80\x04\x95", "a Python pickle", EXPORT),
    (0, b"\x80\x05\x95", "a Python pickle", EXPORT),
    (4, b"1AY&SY", "packed with bzip2", UNPACK),
    (0, b"\xfd7zXZ\0", "packed with xz", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "packed with Zstandard", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
    (257, b"ustar", "a tar archive", UNPACK),
];

pub(super) fn refuse(bytes: &[u8]) -> Result<(), Fault> {
    // Text may spell a signature too, but has no control characters near it.
    let is_binary = bytes.iter().take(4096).any(|&byte| byte < b'\t');
    let fits =
        |at: usize, signature| bytes.get(at..).is_some_and(|rest| rest.starts_with(signature));
    match SIGNATURES.iter().find(|(at, signature, ..)| is_binary && fits(*at, *signature)) {
        Some((.., what, advice)) => {
            Err(format!("this is {what}, which is not read; {advice}").into())
        }
        None => Ok(()),
    }
}
