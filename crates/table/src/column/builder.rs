//! Stores codes in the narrowest type that holds them.

use super::store::{Codes, Store};
use crate::kernels::Lane;
use crate::{Kind, RowSet};

/// Collects codes a row at a time, widening its storage only when it must.
#[derive(Debug)]
pub struct ColumnBuilder {
    codes: Codes,
    missing: Vec<usize>,
}

impl Default for ColumnBuilder {
    fn default() -> Self {
        Self { codes: Codes::I8(Vec::new()), missing: Vec::new() }
    }
}

impl ColumnBuilder {
    #[inline]
    pub fn push(&mut self, code: Option<i128>) {
        self.extend(std::iter::once(code));
    }

    /// The type of the storage is looked at only when it changes.
    #[inline]
    pub(super) fn extend(&mut self, mut codes: impl Iterator<Item = Option<i128>>) {
        while let Some(code) =
            with_cells!(&mut self.codes, cells => fill(cells, &mut self.missing, &mut codes))
        {
            self.widen_for(code);
        }
    }

    /// Pushes a code that did not fit.
    fn widen_for(&mut self, code: i128) {
        while !with_cells!(&mut self.codes, cells => try_push(cells, code)) {
            self.codes = match &self.codes {
                Codes::I8(cells) => Codes::I16(widened(cells)),
                Codes::I16(cells) => Codes::I32(widened(cells)),
                Codes::I32(cells) => Codes::I64(widened(cells)),
                Codes::I64(cells) => Codes::I128(widened(cells)),
                Codes::I128(_) => return,
            };
        }
    }

    pub(super) fn store(mut self, name: &str, kind: Kind) -> Store {
        let rows = with_cells!(&self.codes, cells => cells.len());
        with_cells!(&mut self.codes, cells => cells.resize(rows.next_multiple_of(64), 0));
        let mut present = RowSet::all(rows);
        self.missing.iter().for_each(|&row| present.remove(row));
        Store::new(name, kind, rows, self.codes, present)
    }
}

/// Pushes codes up to the first that does not fit, and returns that.
#[inline]
fn fill<T: Lane>(
    cells: &mut Vec<T>,
    missing: &mut Vec<usize>,
    codes: &mut impl Iterator<Item = Option<i128>>,
) -> Option<i128> {
    cells.reserve(codes.size_hint().0.next_multiple_of(64));
    for code in codes {
        if code.is_none() {
            missing.push(cells.len());
        }
        match T::try_from(code.unwrap_or(0)) {
            Ok(cell) => cells.push(cell),
            Err(_) => return code,
        }
    }
    None
}

fn try_push<T: Lane>(cells: &mut Vec<T>, code: i128) -> bool {
    T::try_from(code).map(|cell| cells.push(cell)).is_ok()
}

fn widened<T: Copy, U: From<T>>(cells: &[T]) -> Vec<U> {
    cells.iter().map(|&cell| U::from(cell)).collect()
}

pub(super) fn scattered(name: &str, kind: Kind, rows: usize, cells: &[(usize, i128)]) -> Store {
    // The two extremes settle how wide the storage is.
    let mut builder = ColumnBuilder::default();
    let codes = cells.iter().map(|(_, code)| *code);
    builder.extend([codes.clone().min(), codes.max()].into_iter());
    with_cells!(&mut builder.codes, stored => scatter(stored, rows, cells));
    let mut present = RowSet::none(rows);
    let words = present.words_mut();
    cells.iter().for_each(|(row, _)| words[row / 64] |= 1 << (row % 64));
    Store::new(name, kind, rows, builder.codes, present)
}

/// Every code must fit `T`.
fn scatter<T: Lane>(stored: &mut Vec<T>, rows: usize, cells: &[(usize, i128)]) {
    *stored = vec![T::default(); rows.next_multiple_of(64)];
    for &(row, code) in cells {
        stored[row] = T::try_from(code).unwrap_or_default();
    }
}
