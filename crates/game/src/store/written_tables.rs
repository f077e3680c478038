//! The tables that some run folders hold, so that one that is needed again is a hard link.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use spillcheck_table::Table;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Exact,
    /// With formulas escaped.
    Escaped,
}

#[derive(Default)]
pub(super) struct WrittenTables(Mutex<Vec<(Table, Spelling, PathBuf)>>);

impl WrittenTables {
    pub fn add(&self, table: &Table, spelling: Spelling, path: PathBuf) {
        let mut written = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        written.retain(|(.., earlier)| *earlier != path);
        written.push((table.clone(), spelling, path));
    }

    /// Whether `path` is now a link to a file of the same rows. Not every file system has links.
    pub fn link(&self, table: &Table, spelling: Spelling, path: &Path) -> bool {
        let written = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut same = written.iter().filter(|it| it.1 == spelling && it.0.is_clone_of(table));
        same.any(|(.., file)| std::fs::hard_link(file, path).is_ok())
    }
}
