//! The two scans in plain Rust, also compiled for AVX2 and chosen at run time.

use multiversion::multiversion;

use super::Lane;

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn keep_between<T: Lane>(cells: &[T], low: T, high: T, masks: &mut [u64]) {
    for (block, mask) in cells.as_chunks::<64>().0.iter().zip(masks) {
        if *mask != 0 {
            let mut inside = 0;
            for (bit, &cell) in block.iter().enumerate() {
                inside |= u64::from((low <= cell) & (cell <= high)) << bit;
            }
            *mask &= inside;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn masked_sum<T: Lane>(cells: &[T], masks: &[u64]) -> i128 {
    let mut sum = 0;
    for (block, &mask) in cells.as_chunks::<64>().0.iter().zip(masks) {
        if mask != 0 {
            sum += T::block_sum(block, mask);
        }
    }
    sum
}
