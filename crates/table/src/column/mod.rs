#[macro_use]
mod store;
mod builder;
mod scan;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use crate::row_set::{Entry, rows_in};
use crate::{Kind, RowSet, Value};
use store::{Codes, Store, widen};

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

    /// The codes of those of `rows` that have one, in order of row.
    pub fn codes_of(&self, rows: &RowSet) -> Vec<i128> {
        let mut codes = Vec::with_capacity(rows.len());
        self.for_each(rows, |_, code| codes.push(code));
        codes
    }

    /// Visits each of `rows` that has a code, in order.
    #[inline]
    pub(crate) fn for_each(&self, rows: &RowSet, mut visit: impl FnMut(usize, i128)) {
        let (present, mut patches) = (self.store.present.words(), self.patches.as_slice());
        with_cells!(&self.store.codes, cells => for (at, word) in rows.entries() {
            let at = at as usize;
            patches = &patches[patches.partition_point(|(row, _)| row / 64 < at)..];
            if patches.first().is_some_and(|(row, _)| row / 64 == at) {
                rows_in(at, word).for_each(|row| self.code(row).into_iter().for_each(|code| visit(row, code)));
            } else {
                rows_in(at, word & present[at]).for_each(|row| visit(row, widen(cells[row])));
            }
        })
    }

    /// For each of `ranges`, which are as for `among`, those of `rows` whose code lies in it.
    pub fn split(&self, ranges: &[(i128, i128)], rows: &RowSet) -> Vec<RowSet> {
        // In nanoseconds, roughly: a look at each row, or a scan for each range.
        if 8 * rows.len() > ranges.len() * (100 + 3 * rows.width()) {
            return ranges.iter().map(|&range| self.among(&[range], rows)).collect();
        }
        let (mut parts, first) =
            (vec![Vec::<Entry>::new(); ranges.len()], ranges.first().map_or(0, |it| it.0));
        self.for_each(rows, |row, code| {
            let holds =
                |at: &usize| ranges.get(*at).is_some_and(|it| (it.0..=it.1).contains(&code));
            // Most often the ranges are consecutive codes.
            let place = Some(code.wrapping_sub(first) as usize).filter(holds);
            let place =
                place.or_else(|| Some(ranges.partition_point(|it| it.1 < code)).filter(holds));
            let (at, bit) = ((row / 64) as u32, 1 << (row % 64));
            match place.map(|place| &mut parts[place]) {
                None => {}
                Some(part) => match part.last_mut() {
                    Some((last, word)) if *last == at => *word |= bit,
                    _ => part.push((at, bit)),
                },
            }
        });
        parts.into_iter().map(|entries| RowSet::of_entries(rows.width(), entries)).collect()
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

impl ColumnBuilder {
    pub fn finish(self, name: &str, kind: Kind) -> Column {
        Column::from(self.store(name, kind))
    }
}
