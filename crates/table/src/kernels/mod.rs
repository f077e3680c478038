//! The inner loops, in the best instructions that the processor turns out to have.
//! Columns are padded to whole blocks of 64 rows, one block a mask word.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod lane;
mod portable;
#[cfg(test)]
mod tests;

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

/// Clears the bit of every row whose code lies outside `low..=high`.
pub(crate) fn keep_between<T: Lane>(cells: &[T], low: T, high: T, masks: &mut [u64]) {
    T::keep_between(cells, low, high, masks)
        .unwrap_or_else(|| portable::keep_between(cells, low, high, masks));
}

/// The sum of the cells whose bit is set.
pub(crate) fn masked_sum<T: Lane>(cells: &[T], masks: &[u64]) -> i128 {
    T::masked_sum(cells, masks).unwrap_or_else(|| portable::masked_sum(cells, masks))
}
