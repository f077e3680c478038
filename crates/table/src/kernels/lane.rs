//! The integer types that codes are stored in.

/// Hand-written scans. They decline, and touch nothing, where the processor or the type has none.
pub(crate) trait Scans: Sized {
    fn keep_between(_cells: &[Self], _low: Self, _high: Self, _masks: &mut [u64]) -> Option<()> {
        None
    }

    fn masked_sum(_cells: &[Self], _masks: &[u64]) -> Option<i128> {
        None
    }

    /// Both scans in AVX2, which a processor with AVX-512 would not choose.
    #[cfg(test)]
    fn with_avx2(_cells: &[Self], _low: Self, _high: Self, _masks: &mut [u64]) -> Option<i128> {
        None
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl<T> Scans for T {}

/// An integer type that a column's codes are stored in.
pub(crate) trait Lane: Scans + Copy + Default + Ord + Into<i128> + TryFrom<i128> {
    const MIN: Self;
    const MAX: Self;

    /// The sum of the cells whose byte is -1. The other bytes are 0.
    fn block_sum(block: &[Self; 64], selected: &[i8; 64]) -> i128;
}

macro_rules! lane {
    ($lane:ty, $sum:ty) => {
        impl Lane for $lane {
            const MIN: Self = <$lane>::MIN;
            const MAX: Self = <$lane>::MAX;

            #[inline(always)]
            fn block_sum(block: &[Self; 64], selected: &[i8; 64]) -> i128 {
                // The accumulator has at least six spare bits, so 64 cells cannot wrap it.
                let mut sum: $sum = 0;
                for (&cell, &selected) in block.iter().zip(selected) {
                    sum = sum.wrapping_add((cell & Self::from(selected)).into());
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
