#[macro_use]
mod store;
mod builder;
mod scan;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Kind, RowSet, Value};
use store::Store;

pub use builder::ColumnBuilder;

/// A named column. Clones share the cells; a planted value is a patch laid over them.
#[derive(Clone, Debug)]
pub struct Column {
    store: Arc<Store>,
    patches: Vec<(usize, Option<i128>)>,
}

/// Past this many patches a fresh copy is cheaper than the overlay.
const MAX_PATCHES: usize = 32;

impl Column {
    pub fn new(name: &str, kind: Kind, codes: impl IntoIterator<Item = Option<i128>>) -> Self {
        let mut builder = ColumnBuilder::default();
        builder.extend(codes.into_iter());
        Self::from(builder.store(name, kind))
    }

    /// A column of `rows` rows in which all but the given cells are missing.
    pub fn sparse(name: &str, kind: Kind, rows: usize, cells: &[(usize, i128)]) -> Self {
        Self::from(builder::scattered(name, kind, rows, cells))
    }

    fn from(store: Store) -> Self {
        Self { store: store.into(), patches: Vec::new() }
    }

    /// A column of `values`, if they are all numbers that fit, or all text. Nulls are missing.
    pub fn of_values(name: &str, values: &[Value]) -> Option<Self> {
        let kind = Kind::holding(values)?;
        let codes = values.iter().map(|value| match value {
            Value::Null => Some(None),
            value => kind.code(value).map(Some),
        });
        let codes: Vec<_> = codes.collect::<Option<_>>()?;
        Some(Self::new(name, kind, codes))
    }

    #[inline]
    pub fn name(&self) -> &Arc<str> {
        &self.store.name
    }

    #[inline]
    pub fn kind(&self) -> &Kind {
        &self.store.kind
    }

    pub(crate) fn rows(&self) -> usize {
        self.store.rows
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.store, &other.store) && self.patches == other.patches
    }

    #[inline]
    pub fn code(&self, row: usize) -> Option<i128> {
        match self.patches.iter().find(|(patched, _)| *patched == row) {
            Some((_, code)) => *code,
            None => self.store.code(row),
        }
    }

    pub fn value(&self, row: usize) -> Value {
        self.code(row).map_or(Value::Null, |code| self.kind().value(code))
    }

    pub fn codes(&self) -> impl Iterator<Item = Option<i128>> + '_ {
        (0..self.rows()).map(|row| self.code(row))
    }

    /// The distinct codes, ascending, before any patch.
    pub fn domain(&self) -> &[i128] {
        self.store.domain()
    }

    /// Whether no cell is missing.
    pub fn is_complete(&self) -> bool {
        self.store.complete && self.patches.iter().all(|(_, code)| code.is_some())
    }

    /// The rows whose cell is not missing.
    pub fn present(&self) -> Cow<'_, RowSet> {
        let mut present = Cow::Borrowed(&self.store.present);
        for &(row, code) in &self.patches {
            match (code.is_some(), present.contains(row)) {
                (true, false) => present.to_mut().insert(row),
                (false, true) => present.to_mut().remove(row),
                _ => {}
            }
        }
        present
    }

    /// Those of `rows` whose code lies in `low..=high`.
    pub fn between(&self, low: i128, high: i128, rows: &RowSet) -> RowSet {
        self.among(&[(low, high)], rows)
    }

    /// Those of `rows` whose code lies in one of `ranges`, which are inclusive, ascending and apart.
    pub fn among(&self, ranges: &[(i128, i128)], rows: &RowSet) -> RowSet {
        let mut kept = self.store.among(ranges, rows);
        for &(row, code) in &self.patches {
            match code.is_some_and(|code| scan::is_among(ranges, code)) && rows.contains(row) {
                true => kept.insert(row),
                false => kept.remove(row),
            }
        }
        kept
    }

    /// Roughly what share of all rows `among` would keep, from a sample.
    pub fn share(&self, ranges: &[(i128, i128)]) -> f64 {
        self.store.share(ranges)
    }

    /// The exact sum of the codes in `rows`. Missing cells add nothing.
    pub fn sum(&self, rows: &RowSet) -> i128 {
        let stored = self.store.sum(rows);
        let changes = self.patches.iter().filter(|(row, _)| rows.contains(*row));
        let change = |&(row, code): &(usize, Option<i128>)| {
            code.unwrap_or(0) - self.store.code(row).unwrap_or(0)
        };
        stored + changes.map(change).sum::<i128>()
    }

    /// This column with some cells replaced.
    pub fn patched(&self, cells: impl IntoIterator<Item = (usize, Option<i128>)>) -> Self {
        let mut patches: Vec<_> = self.patches.iter().copied().chain(cells).collect();
        if patches.len() > MAX_PATCHES {
            let mut codes: Vec<_> = (0..self.rows()).map(|row| self.store.code(row)).collect();
            patches.into_iter().for_each(|(row, code)| codes[row] = code);
            return Self::new(self.name(), self.kind().clone(), codes);
        }
        // The last patch of a row wins.
        patches.reverse();
        patches.sort_by_key(|(row, _)| *row);
        patches.dedup_by_key(|(row, _)| *row);
        Self { store: self.store.clone(), patches }
    }

    /// This column with room for `values`: more words, or more decimal places.
    /// `None` if they are of another type or do not fit.
    pub fn admitting(&self, values: &[Value]) -> Option<Self> {
        if values.iter().all(|value| self.kind().code(value).is_some()) {
            return Some(self.clone());
        }
        let own: Vec<_> = (0..self.rows()).map(|row| self.value(row)).collect();
        let all = Self::of_values(self.name(), &[own.as_slice(), values].concat())?;
        Some(Self::new(self.name(), all.kind().clone(), all.codes().take(self.rows())))
    }
}
