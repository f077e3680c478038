//! Reading tables as people save them.
#![allow(clippy::unwrap_used)]

mod archives;
mod binary;
mod csv;
mod fuzz;
mod layout;
mod limits;
mod rows;
mod spellings;
mod statistical;

use std::path::{Path, PathBuf};

use spillcheck_files::{Loaded, ReadError, ReadOptions, read_file};
use spillcheck_table::{Table, Value};
use tempfile::NamedTempFile;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    file
}

fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded, ReadError> {
    read_file(file(bytes).path(), &ReadOptions::default())
}

/// A column as JSON, in which numbers, text and missing cells all differ.
fn cells(table: &Table, name: &str) -> String {
    let column = table.column(name).unwrap();
    Value::List((0..table.height()).map(|row| column.value(row)).collect())
        .to_string()
        .replace(", ", ",")
}

fn column(csv: &str, name: &str) -> String {
    cells(&load(csv).unwrap().table, name)
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let message = load(bytes).err().unwrap().to_string();
    assert!(message.contains(words), "{message}");
}

fn load_with(bytes: impl AsRef<[u8]>, set: impl Fn(&mut ReadOptions)) -> Loaded {
    let mut options = ReadOptions::default();
    set(&mut options);
    read_file(file(bytes).path(), &options).unwrap()
}

#[track_caller]
fn assert_noted(loaded: &Loaded, words: &str) {
    assert!(loaded.notes.iter().any(|note| note.contains(words)), "{:?}", loaded.notes);
}

/// A file that `scripts/make_table_fixtures.py` wrote.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/tables").join(name)
}
