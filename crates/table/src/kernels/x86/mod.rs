//! The two scans in x86 vector instructions, which the compiler does not find by itself. The twins
//! in `portable` define the behaviour.

#![allow(unsafe_code)]

mod avx2;
mod avx512;

use super::lane::Scans;

/// Blocks are skipped in runs of this many: a test for each block is mispredicted too often.
const RUN: usize = 16;

/// The blocks and masks of each run that has a row.
macro_rules! runs {
    ($cells:expr, $masks:expr) => {
        ($cells.as_chunks::<64>().0.chunks(RUN).zip($masks))
            .filter(|(_, masks)| masks.iter().fold(0, |any, mask| any | mask) != 0)
    };
}
use runs;

fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")
}

macro_rules! scans {
    ($lane:ty, $module:ident) => {
        impl Scans for $lane {
            fn keep_between(
                cells: &[Self],
                low: Self,
                high: Self,
                masks: &mut [u64],
            ) -> Option<()> {
                // SAFETY: each runs only if the processor has its features.
                if has_avx512() {
                    unsafe { avx512::$module::keep(cells, low, high, masks) };
                    return Some(());
                }
                is_x86_feature_detected!("avx2")
                    .then(|| unsafe { avx2::$module::keep(cells, low, high, masks) })
            }

            fn masked_sum(cells: &[Self], masks: &[u64]) -> Option<i128> {
                // SAFETY: as above.
                if has_avx512() {
                    return Some(unsafe { avx512::$module::sum(cells, masks) });
                }
                is_x86_feature_detected!("avx2")
                    .then(|| unsafe { avx2::$module::sum(cells, masks) })
            }

            #[cfg(test)]
            fn with_avx2(cells: &[Self], low: Self, high: Self, masks: &mut [u64]) -> Option<i128> {
                // SAFETY: as above.
                is_x86_feature_detected!("avx2").then(|| unsafe {
                    let sum = avx2::$module::sum(cells, masks);
                    avx2::$module::keep(cells, low, high, masks);
                    sum
                })
            }
        }
    };
}

scans!(i8, bits_8);
scans!(i16, bits_16);
scans!(i32, bits_32);
scans!(i64, bits_64);
impl Scans for i128 {}
