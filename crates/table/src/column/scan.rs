//! Filters and sums over a column's stored cells: by a scan, row by row, or through an index,
//! whichever is least work.

use std::sync::atomic::Ordering::Relaxed;

use super::store::{Codes, Store, widen};
use crate::RowSet;
use crate::kernels::{self, Lane};
use crate::row_set::{Bits, Entry, most_entries, rows_in};

/// Sorting a column costs about as much as this many scans of it.
const SCANS_AN_INDEX: u32 = 256;
const FEW_RANGES: usize = 4;

#[inline]
pub(super) fn is_among(ranges: &[(i128, i128)], code: i128) -> bool {
    ranges.get(ranges.partition_point(|&(_, high)| high < code)).is_some_and(|it| it.0 <= code)
}

impl Store {
    pub fn among(&self, ranges: &[(i128, i128)], rows: &RowSet) -> RowSet {
        let ranges = if ranges.len() > FEW_RANGES && rows.is_costly() {
            &self.bridged(ranges)
        } else {
            ranges
        };
        with_cells!(&self.codes, cells => self.among_cells(cells, ranges, rows))
    }

    /// Joins the ranges that no cell lies between, as in a list of nearly all the values.
    fn bridged(&self, ranges: &[(i128, i128)]) -> Vec<(i128, i128)> {
        let (domain, mut joined) = (self.domain(), ranges.to_vec());
        joined.dedup_by(|next, kept| {
            let after = domain.get(domain.partition_point(|&code| code <= kept.1));
            let is_bridged = after.is_none_or(|&code| code >= next.0);
            kept.1 = if is_bridged { next.1 } else { kept.1 };
            is_bridged
        });
        joined
    }

    fn among_cells<T: Lane>(&self, cells: &[T], ranges: &[(i128, i128)], rows: &RowSet) -> RowSet {
        if let Some(found) = self.look_up(cells, ranges, rows) {
            return found;
        }
        let present = || if self.complete { rows.clone() } else { rows & &self.present };
        let scan = |&(low, high): &(i128, i128)| {
            let mut kept = present();
            match (narrowed(low, high), &mut kept.0) {
                (None, _) => return rows.emptied(),
                (Some((low, high)), Bits::Dense(words)) => {
                    kernels::keep_between(cells, low, high, words);
                }
                (Some((low, high)), _) => {
                    return by_row(&kept, |row| (low..=high).contains(&cells[row]));
                }
            }
            kept.compact();
            if rows.is_costly() && !kept.is_costly() {
                self.narrow_scans.fetch_add(1, Relaxed);
            }
            kept
        };
        match (ranges, &rows.0) {
            (&[(low, high)], Bits::Sparse(_)) if self.complete => {
                let Some((low, high)) = narrowed(low, high) else { return rows.emptied() };
                by_row(rows, |row| (low <= cells[row]) & (cells[row] <= high))
            }
            ([range], _) => scan(range),
            // A scan costs about a fiftieth of a look at each row.
            (_, Bits::Dense(words)) if ranges.len() * words.len() <= rows.len() => {
                ranges.iter().fold(rows.emptied(), |found, range| &found | &scan(range))
            }
            _ => {
                self.narrow_scans.fetch_add(64 * u32::from(rows.is_costly()), Relaxed);
                by_row(&present(), |row| is_among(ranges, widen(cells[row])))
            }
        }
    }

    /// `None` unless the column has earned an index, and that is quicker.
    fn look_up<T: Lane>(
        &self,
        cells: &[T],
        ranges: &[(i128, i128)],
        rows: &RowSet,
    ) -> Option<RowSet> {
        if !rows.is_costly()
            || self.index.get().is_none() && self.narrow_scans.load(Relaxed) < SCANS_AN_INDEX
        {
            return None;
        }
        let index = self.index.get_or_init(|| {
            let mut pairs: Vec<_> =
                self.present.iter().map(|row| (cells[row], row as u32)).collect();
            pairs.sort_unstable();
            pairs.into_iter().map(|(_, row)| row).collect()
        });
        let (mut found, most) = (Vec::new(), most_entries(rows.width()) * ranges.len().min(64));
        for (low, high) in ranges.iter().filter_map(|&(low, high)| narrowed(low, high)) {
            let rest = &index[index.partition_point(|&row| cells[row as usize] < low)..];
            let near = &rest[..rest.len().min(most + 1 - found.len())];
            found.extend_from_slice(
                &near[..near.partition_point(|&row| cells[row as usize] <= high)],
            );
            if found.len() > most {
                return None;
            }
        }
        found.sort_unstable();
        let entry = |own: &[u32]| {
            let word = own.iter().fold(0, |word, row| word | 1 << (row % 64));
            (own[0] / 64, word & rows.word(own[0] as usize / 64))
        };
        let entries = found.chunk_by(|a, b| a / 64 == b / 64).map(entry);
        Some(RowSet::of_entries(rows.width(), entries.filter(|entry| entry.1 != 0).collect()))
    }

    pub fn sum(&self, rows: &RowSet) -> i128 {
        with_cells!(&self.codes, cells => match &rows.0 {
            Bits::Dense(words) => kernels::masked_sum(cells, words),
            Bits::Sparse(_) => rows.iter().map(|row| widen(cells[row])).sum(),
        })
    }
}

/// The part of a range that `T` can hold, if there is any.
fn narrowed<T: Lane>(low: i128, high: i128) -> Option<(T, T)> {
    Some((T::try_from(low.max(T::MIN.into())).ok()?, T::try_from(high.min(T::MAX.into())).ok()?))
}

fn by_row(rows: &RowSet, passes: impl Fn(usize) -> bool) -> RowSet {
    let kept = |(at, word): Entry| {
        let bits = rows_in(at as usize, word).map(|row| u64::from(passes(row)) << (row % 64));
        (at, bits.fold(0, |all, bit| all | bit))
    };
    RowSet::of_entries(rows.width(), rows.entries().map(kept).filter(|it| it.1 != 0).collect())
}
