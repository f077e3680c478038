//! The two scans in plain Rust. They work on a byte for each row, since compilers vectorise that
//! on any processor, and turn eight bytes into bits, or back, in one step.

use super::Lane;

/// Multiplying by it gathers the lowest bit of each byte in the highest byte.
const GATHER: u64 = 0x0102_0408_1020_4080;

/// For each eight bits, a byte of -1 or 0 for each.
const SPREAD: [[i8; 8]; 256] = {
    let (mut all, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        all[at / 8][at % 8] = -(((at / 8) >> (at % 8) & 1) as i8);
        at += 1;
    }
    all
};

pub(super) fn keep_between<T: Lane>(cells: &[T], low: T, high: T, masks: &mut [u64]) {
    for (block, mask) in cells.as_chunks::<64>().0.iter().zip(masks).filter(|it| *it.1 != 0) {
        let mut inside = [0; 64];
        for (inside, &cell) in inside.iter_mut().zip(block) {
            *inside = u8::from((low <= cell) & (cell <= high));
        }
        let mut bits = 0;
        for (at, &bytes) in inside.as_chunks().0.iter().enumerate() {
            bits |= (u64::from_le_bytes(bytes).wrapping_mul(GATHER) >> 56) << (8 * at);
        }
        *mask &= bits;
    }
}

pub(super) fn masked_sum<T: Lane>(cells: &[T], masks: &[u64]) -> i128 {
    let mut sum = 0;
    for (block, mask) in cells.as_chunks::<64>().0.iter().zip(masks).filter(|it| *it.1 != 0) {
        let mut selected = [0; 64];
        for (bytes, bits) in selected.as_chunks_mut().0.iter_mut().zip(mask.to_le_bytes()) {
            *bytes = SPREAD[usize::from(bits)];
        }
        sum += T::block_sum(block, &selected);
    }
    sum
}
