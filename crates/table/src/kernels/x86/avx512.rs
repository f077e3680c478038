//! In AVX-512, a word of a row set is the processor's own kind of mask.

use std::arch::x86_64::*;

use super::{RUN, runs};

/// `$halves` turns a vector of cells into two of 64-bit sums. The second counts `1 << $shift` times.
macro_rules! scans {
    ($module:ident, $lane:ty, $splat:ident, $at_most:ident, $select:ident, $halves:ident, $shift:literal) => {
        pub(super) mod $module {
            use super::*;

            const LANES: usize = 64 / size_of::<$lane>();

            #[target_feature(enable = "avx512f,avx512bw")]
            fn load(cells: &[$lane; LANES]) -> __m512i {
                // SAFETY: the array is 64 bytes long, and this load needs no alignment.
                unsafe { _mm512_loadu_si512(cells.as_ptr().cast()) }
            }

            #[target_feature(enable = "avx512f,avx512bw")]
            pub fn keep(cells: &[$lane], low: $lane, high: $lane, masks: &mut [u64]) {
                let (low, high) = ($splat(low), $splat(high));
                for (blocks, masks) in runs!(cells, masks.chunks_mut(RUN)) {
                    for (block, mask) in blocks.iter().zip(masks) {
                        let mut inside = 0;
                        for (at, cells) in block.as_chunks().0.iter().enumerate() {
                            let cells = load(cells);
                            let bits = $at_most(low, cells) & $at_most(cells, high);
                            inside |= u64::from(bits) << (at * LANES);
                        }
                        *mask &= inside;
                    }
                }
            }

            #[target_feature(enable = "avx512f,avx512bw")]
            pub fn sum(cells: &[$lane], masks: &[u64]) -> i128 {
                let mut sum = 0;
                for (blocks, masks) in runs!(cells, masks.chunks(RUN)) {
                    // A half has 32 bits, so one run cannot wrap 64.
                    let (mut lows, mut highs) = (_mm512_setzero_si512(), _mm512_setzero_si512());
                    for (block, mask) in blocks.iter().zip(masks) {
                        for (at, cells) in block.as_chunks().0.iter().enumerate() {
                            let bits = mask >> (at * LANES);
                            let (low, high) = $halves($select(bits as _, load(cells)));
                            lows = _mm512_add_epi64(lows, low);
                            highs = _mm512_add_epi64(highs, high);
                        }
                    }
                    sum += i128::from(_mm512_reduce_add_epi64(lows));
                    sum += i128::from(_mm512_reduce_add_epi64(highs)) << $shift;
                }
                sum
            }
        }
    };
}

scans!(bits_8, i8, _mm512_set1_epi8, _mm512_cmple_epi8_mask, _mm512_maskz_mov_epi8, halves_8, 0);
scans!(
    bits_16,
    i16,
    _mm512_set1_epi16,
    _mm512_cmple_epi16_mask,
    _mm512_maskz_mov_epi16,
    halves_16,
    0
);
scans!(
    bits_32,
    i32,
    _mm512_set1_epi32,
    _mm512_cmple_epi32_mask,
    _mm512_maskz_mov_epi32,
    halves_32,
    0
);
scans!(
    bits_64,
    i64,
    _mm512_set1_epi64,
    _mm512_cmple_epi64_mask,
    _mm512_maskz_mov_epi64,
    halves_64,
    32
);

#[target_feature(enable = "avx512f,avx512bw")]
fn halves_8(cells: __m512i) -> (__m512i, __m512i) {
    halves_16(_mm512_maddubs_epi16(_mm512_set1_epi8(1), cells))
}

#[target_feature(enable = "avx512f,avx512bw")]
fn halves_16(cells: __m512i) -> (__m512i, __m512i) {
    halves_32(_mm512_madd_epi16(cells, _mm512_set1_epi16(1)))
}

#[target_feature(enable = "avx512f")]
fn halves_32(cells: __m512i) -> (__m512i, __m512i) {
    (_mm512_srai_epi64::<32>(_mm512_slli_epi64::<32>(cells)), _mm512_srai_epi64::<32>(cells))
}

#[target_feature(enable = "avx512f")]
fn halves_64(cells: __m512i) -> (__m512i, __m512i) {
    (_mm512_and_si512(cells, _mm512_set1_epi64(0xffff_ffff)), _mm512_srai_epi64::<32>(cells))
}
