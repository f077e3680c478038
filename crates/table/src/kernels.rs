//! The inner loops. Each is plain Rust, compiled once for each listed instruction set and
//! chosen at run time. Columns are padded to whole blocks of 64 rows, one block a mask word.

use multiversion::multiversion;

/// An integer type that a column's codes are stored in.
pub(crate) trait Lane: Copy + Default + Ord + Into<i128> + TryFrom<i128> {
    const MIN: Self;
    const MAX: Self;

    /// The sum of the cells whose bit is set.
    fn masked_sum(block: &[Self; 64], mask: u64) -> i128;
}

macro_rules! lane {
    ($lane:ty, $sum:ty) => {
        impl Lane for $lane {
            const MIN: Self = <$lane>::MIN;
            const MAX: Self = <$lane>::MAX;

            #[inline(always)]
            fn masked_sum(block: &[Self; 64], mask: u64) -> i128 {
                // The accumulator has at least six spare bits, so 64 cells cannot wrap it.
                let mut sum: $sum = 0;
                for (bit, &cell) in block.iter().enumerate() {
                    let cell = if mask & (1 << bit) != 0 { cell } else { 0 };
                    sum = sum.wrapping_add(cell.into());
                }
                sum.into()
            }
        }
    };
}

lane!(i8, i16);
lane!(i16, i32);
lane!(i32, i64);
lane!(i64, i128);
lane!(i128, i128);

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512vl+avx512vpopcntdq+popcnt",
    "x86_64+avx2+popcnt"
))]
pub(crate) fn count_common(left: &[u64], right: &[u64]) -> usize {
    let counts = left.iter().zip(right).map(|(a, b)| u64::from((a & b).count_ones()));
    counts.fold(0, u64::wrapping_add) as usize
}

/// Clears the bit of every row whose code lies outside `low..=high`.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(crate) fn keep_between<T: Lane>(cells: &[T], low: T, high: T, masks: &mut [u64]) {
    for (block, mask) in cells.as_chunks::<64>().0.iter().zip(masks) {
        if *mask != 0 {
            let mut inside = [0u8; 64];
            for (flag, cell) in inside.iter_mut().zip(block) {
                *flag = u8::from((low <= *cell) & (*cell <= high));
            }
            *mask &= pack(&inside);
        }
    }
}

/// Gathers 64 bytes that are each 0 or 1 into one word.
#[inline(always)]
fn pack(flags: &[u8; 64]) -> u64 {
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut bytes = [0u8; 8];
    for (byte, eight) in bytes.iter_mut().zip(flags.as_chunks::<8>().0) {
        *byte = (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) as u8;
    }
    u64::from_le_bytes(bytes)
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(crate) fn masked_sum<T: Lane>(cells: &[T], masks: &[u64]) -> i128 {
    let mut sum = 0;
    for (block, &mask) in cells.as_chunks::<64>().0.iter().zip(masks) {
        if mask != 0 {
            sum += T::masked_sum(block, mask);
        }
    }
    sum
}
