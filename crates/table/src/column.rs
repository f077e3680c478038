use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::kernels::{self, Lane};
use crate::{Kind, RowSet, Value};

/// A named column. Clones share the cells; a planted value is a patch laid over them.
#[derive(Clone, Debug)]
pub struct Column {
    store: Arc<Store>,
    patches: Vec<(usize, Option<i128>)>,
}

#[derive(Debug)]
struct Store {
    name: Arc<str>,
    kind: Kind,
    rows: usize,
    /// A missing cell is stored as 0, so sums need not look at `present`.
    codes: Codes,
    present: RowSet,
    complete: bool,
    domain: OnceLock<Vec<i128>>,
}

/// Codes in the narrowest type that holds them all.
#[derive(Debug)]
enum Codes {
    I8(Vec<i8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
}

macro_rules! with_cells {
    ($codes:expr, $cells:ident => $body:expr) => {
        match $codes {
            Codes::I8($cells) => $body,
            Codes::I16($cells) => $body,
            Codes::I32($cells) => $body,
            Codes::I64($cells) => $body,
            Codes::I128($cells) => $body,
        }
    };
}

/// Past this many patches a fresh copy is cheaper than the overlay.
const MAX_PATCHES: usize = 32;

impl Column {
    pub fn new(name: &str, kind: Kind, codes: impl IntoIterator<Item = Option<i128>>) -> Self {
        let mut builder = ColumnBuilder::default();
        codes.into_iter().for_each(|code| builder.push(code));
        builder.finish(name, kind)
    }

    /// A column of `rows` rows in which all but the given cells are missing.
    pub fn sparse(name: &str, kind: Kind, rows: usize, cells: &[(usize, i128)]) -> Self {
        // The two extremes settle how wide the storage is.
        let mut builder = ColumnBuilder::default();
        let codes = cells.iter().map(|(_, code)| *code);
        [codes.clone().min(), codes.max()].into_iter().for_each(|code| builder.push(code));
        let mut codes = builder.codes;
        with_cells!(&mut codes, stored => scatter(stored, rows, cells));
        let present = RowSet::of(rows, cells.iter().map(|(row, _)| *row));
        let (name, complete, domain) = (name.into(), present.len() == rows, OnceLock::new());
        let store = Store { name, kind, rows, codes, present, complete, domain };
        Self { store: Arc::new(store), patches: Vec::new() }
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

    pub fn name(&self) -> &Arc<str> {
        &self.store.name
    }

    pub fn kind(&self) -> &Kind {
        &self.store.kind
    }

    pub(crate) fn rows(&self) -> usize {
        self.store.rows
    }

    pub fn code(&self, row: usize) -> Option<i128> {
        match self.patches.iter().find(|(patched, _)| *patched == row) {
            Some((_, code)) => *code,
            None => self.stored(row),
        }
    }

    fn stored(&self, row: usize) -> Option<i128> {
        let present = self.store.complete || self.store.present.contains(row);
        present.then(|| with_cells!(&self.store.codes, cells => widen(cells[row])))
    }

    pub fn value(&self, row: usize) -> Value {
        self.code(row).map_or(Value::Null, |code| self.kind().value(code))
    }

    pub fn codes(&self) -> impl Iterator<Item = Option<i128>> + '_ {
        (0..self.rows()).map(|row| self.code(row))
    }

    /// The distinct codes, ascending, before any patch.
    pub fn domain(&self) -> &[i128] {
        self.store.domain.get_or_init(|| {
            let mut codes: Vec<_> =
                self.store.present.iter().filter_map(|row| self.stored(row)).collect();
            codes.sort_unstable();
            codes.dedup();
            codes.shrink_to_fit();
            codes
        })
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
        let mut kept = rows & &self.store.present;
        with_cells!(&self.store.codes, cells => keep_between(cells, low, high, &mut kept));
        for &(row, code) in &self.patches {
            match code {
                Some(code) if rows.contains(row) && (low..=high).contains(&code) => {
                    kept.insert(row)
                }
                _ => kept.remove(row),
            }
        }
        kept
    }

    /// The exact sum of the codes in `rows`. Missing cells add nothing.
    pub fn sum(&self, rows: &RowSet) -> i128 {
        let stored =
            with_cells!(&self.store.codes, cells => kernels::masked_sum(cells, rows.words()));
        let changes = self.patches.iter().filter(|(row, _)| rows.contains(*row));
        let change = |&(row, code): &(usize, Option<i128>)| {
            code.unwrap_or(0) - self.stored(row).unwrap_or(0)
        };
        stored + changes.map(change).sum::<i128>()
    }

    /// This column with some cells replaced.
    pub fn patched(&self, cells: impl IntoIterator<Item = (usize, Option<i128>)>) -> Self {
        let mut patches: Vec<_> = self.patches.iter().copied().chain(cells).collect();
        if patches.len() > MAX_PATCHES {
            let mut codes: Vec<_> = (0..self.rows()).map(|row| self.stored(row)).collect();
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

fn widen<T: Lane>(cell: T) -> i128 {
    cell.into()
}

fn keep_between<T: Lane>(cells: &[T], low: i128, high: i128, rows: &mut RowSet) {
    let low = T::try_from(low.max(T::MIN.into()));
    let high = T::try_from(high.min(T::MAX.into()));
    match (low, high) {
        (Ok(low), Ok(high)) => kernels::keep_between(cells, low, high, rows.words_mut()),
        _ => rows.words_mut().fill(0),
    }
}

/// Collects codes a row at a time, widening its storage only when it must.
#[derive(Debug)]
pub struct ColumnBuilder {
    codes: Codes,
    missing: Vec<usize>,
}

impl Default for ColumnBuilder {
    fn default() -> Self {
        Self { codes: Codes::I8(Vec::with_capacity(64)), missing: Vec::new() }
    }
}

impl ColumnBuilder {
    pub fn push(&mut self, code: Option<i128>) {
        if code.is_none() {
            self.missing.push(self.rows());
        }
        while !with_cells!(&mut self.codes, cells => try_push(cells, code.unwrap_or(0))) {
            self.codes = match &self.codes {
                Codes::I8(cells) => Codes::I16(widened(cells)),
                Codes::I16(cells) => Codes::I32(widened(cells)),
                Codes::I32(cells) => Codes::I64(widened(cells)),
                Codes::I64(cells) => Codes::I128(widened(cells)),
                Codes::I128(_) => return,
            };
        }
    }

    fn rows(&self) -> usize {
        with_cells!(&self.codes, cells => cells.len())
    }

    pub fn finish(mut self, name: &str, kind: Kind) -> Column {
        let rows = self.rows();
        with_cells!(&mut self.codes, cells => cells.resize(rows.next_multiple_of(64), 0));
        let mut present = RowSet::all(rows);
        self.missing.iter().for_each(|&row| present.remove(row));
        let store = Store {
            name: name.into(),
            kind,
            rows,
            codes: self.codes,
            present,
            complete: self.missing.is_empty(),
            domain: OnceLock::new(),
        };
        Column { store: Arc::new(store), patches: Vec::new() }
    }
}

fn try_push<T: Lane>(cells: &mut Vec<T>, code: i128) -> bool {
    T::try_from(code).map(|cell| cells.push(cell)).is_ok()
}

/// Every code must fit `T`.
fn scatter<T: Lane + From<i8>>(stored: &mut Vec<T>, rows: usize, cells: &[(usize, i128)]) {
    *stored = vec![T::from(0); rows.next_multiple_of(64)];
    for &(row, code) in cells {
        stored[row] = T::try_from(code).unwrap_or(T::from(0));
    }
}

fn widened<T: Copy, U: From<T>>(cells: &[T]) -> Vec<U> {
    let mut wide = Vec::with_capacity(cells.len().max(64));
    wide.extend(cells.iter().map(|&cell| U::from(cell)));
    wide
}
