//! A column's cells, which all its clones share, and what is worked out from them once.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use crate::kernels::Lane;
use crate::{Kind, RowSet};

#[derive(Debug)]
pub(super) struct Store {
    pub name: Arc<str>,
    pub kind: Kind,
    pub rows: usize,
    /// A missing cell is stored as 0, so sums need not look at `present`.
    pub codes: Codes,
    pub present: RowSet,
    pub complete: bool,
    /// How many scans of the whole column have found only a few rows.
    pub narrow_scans: AtomicU32,
    /// The rows that have a code, in order of code and then of row.
    pub index: OnceLock<Vec<u32>>,
    domain: OnceLock<Vec<i128>>,
    /// The sorted codes of evenly spaced rows.
    sample: OnceLock<Vec<i128>>,
}

/// Codes in the narrowest type that holds them all, padded to whole blocks of 64.
#[derive(Debug)]
pub(super) enum Codes {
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

const SAMPLE: usize = 256;

impl Store {
    pub fn new(name: &str, kind: Kind, rows: usize, codes: Codes, present: RowSet) -> Self {
        Self {
            name: name.into(),
            kind,
            rows,
            codes,
            complete: present.len() == rows,
            present,
            narrow_scans: 0.into(),
            index: OnceLock::new(),
            domain: OnceLock::new(),
            sample: OnceLock::new(),
        }
    }

    #[inline]
    pub fn code(&self, row: usize) -> Option<i128> {
        let present = self.complete || self.present.contains(row);
        present.then(|| with_cells!(&self.codes, cells => widen(cells[row])))
    }

    pub fn domain(&self) -> &[i128] {
        self.domain
            .get_or_init(|| with_cells!(&self.codes, cells => distinct(cells, &self.present)))
    }

    pub fn share(&self, ranges: &[(i128, i128)]) -> f64 {
        let sample = self.sample.get_or_init(|| {
            let rows = (0..SAMPLE).map(|nth| nth * self.rows / SAMPLE).filter(|_| self.rows > 0);
            let mut codes: Vec<_> = rows.filter_map(|row| self.code(row)).collect();
            codes.sort_unstable();
            codes
        });
        let inside = |&(low, high): &(i128, i128)| {
            let first = sample.partition_point(|&code| code < low);
            sample[first..].partition_point(|&code| code <= high)
        };
        ranges.iter().map(inside).sum::<usize>() as f64 / SAMPLE as f64
    }
}

#[inline]
pub(super) fn widen<T: Lane>(cell: T) -> i128 {
    cell.into()
}

fn distinct<T: Lane>(cells: &[T], rows: &RowSet) -> Vec<i128> {
    let mut codes: Vec<_> = rows.iter().map(|row| cells[row]).collect();
    codes.sort_unstable();
    codes.dedup();
    codes.into_iter().map(widen).collect()
}
