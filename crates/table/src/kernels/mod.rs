//! The inner loops, in the best instructions that the processor turns out to have.
//! Columns are padded to whole blocks of 64 rows, one block a mask word.

mod lane;
mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use multiversion::multiversion;

pub(crate) use lane::Lane;

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512vl+avx512vpopcntdq+popcnt",
    "x86_64+avx2+popcnt"
))]
pub(crate) fn count_common(left: &[u64], right: &[u64]) -> usize {
    let counts = left.iter().zip(right).map(|(a, b)| u64::from((a & b).count_ones()));
    counts.fold(0, u64::wrapping_add) as usize
}

/// The rows of `entries` that are in the words which `other` gives by position.
#[multiversion(targets("x86_64+popcnt"))]
pub(crate) fn count_entries<F: Fn(usize) -> u64>(entries: &[(u32, u64)], other: F) -> usize {
    let mut count = 0_usize;
    for &(at, word) in entries {
        count = count.wrapping_add((word & other(at as usize)).count_ones() as usize);
    }
    count
}

/// The words that are not 0, with their positions, unless there are more than `most`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn entries(words: &[u64], most: usize) -> Option<Vec<(u32, u64)>> {
    let mut count = 0;
    for words in words.chunks(64) {
        count += words.iter().fold(0_usize, |count, &it| count.wrapping_add((it != 0).into()));
        if count > most {
            return None;
        }
    }
    // Each word is written and only some are kept, which needs no branch.
    let (mut entries, mut next) = (vec![(0, 0); count + 1], 0_usize);
    for (first, words) in (0_u32..).step_by(8).zip(words.chunks(8)) {
        if words.iter().fold(0, |any, word| any | word) != 0 {
            for (at, &word) in (first..).zip(words) {
                entries[next] = (at, word);
                next = next.wrapping_add((word != 0).into());
            }
        }
    }
    entries.truncate(count);
    Some(entries)
}

/// Clears the bit of every row whose code lies outside `low..=high`.
pub(crate) fn keep_between<T: Lane>(cells: &[T], low: T, high: T, masks: &mut [u64]) {
    T::keep_between(cells, low, high, masks)
        .unwrap_or_else(|| portable::keep_between(cells, low, high, masks));
}

/// The sum of the cells whose bit is set.
pub(crate) fn masked_sum<T: Lane>(cells: &[T], masks: &[u64]) -> i128 {
    T::masked_sum(cells, masks).unwrap_or_else(|| portable::masked_sum(cells, masks))
}
