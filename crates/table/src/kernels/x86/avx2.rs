//! AVX2 has no mask registers, so comparisons are packed into bits, and bits spread over lanes.

use std::arch::x86_64::*;

use super::{RUN, runs};

/// `$pack` turns the comparisons of 32 cells into their bits. `$add` adds those of 32 cells whose
/// bit is set to two vectors of partial sums, which hold one run's, and `$total` reads those.
macro_rules! scans {
    ($module:ident, $lane:ty, $splat:ident, $minus:ident, $above:ident, $pack:ident, $add:ident, $total:ident) => {
        pub(super) mod $module {
            use super::*;

            const VECTORS: usize = size_of::<$lane>();

            #[inline]
            #[target_feature(enable = "avx2")]
            fn load(cells: &[$lane; 32]) -> [__m256i; VECTORS] {
                // SAFETY: both arrays have the same size, and this read needs no alignment.
                unsafe { cells.as_ptr().cast::<[__m256i; VECTORS]>().read_unaligned() }
            }

            #[target_feature(enable = "avx2")]
            pub fn keep(cells: &[$lane], low: $lane, high: $lane, masks: &mut [u64]) {
                if low > high {
                    return masks.fill(0);
                }
                // Moving `low` to the least value leaves one comparison.
                let shift = low.wrapping_sub(<$lane>::MIN);
                let (shift, last) = ($splat(shift), $splat(high.wrapping_sub(shift)));
                for (blocks, masks) in runs!(cells, masks.chunks_mut(RUN)) {
                    for (block, mask) in blocks.iter().zip(masks) {
                        let mut outside = 0;
                        for (half, cells) in block.as_chunks().0.iter().enumerate() {
                            let mut vectors = load(cells);
                            for vector in &mut vectors {
                                *vector = $above($minus(*vector, shift), last);
                            }
                            outside |= u64::from($pack(vectors) as u32) << (32 * half);
                        }
                        *mask &= !outside;
                    }
                }
            }

            #[target_feature(enable = "avx2")]
            pub fn sum(cells: &[$lane], masks: &[u64]) -> i128 {
                let mut sum = 0;
                for (blocks, masks) in runs!(cells, masks.chunks(RUN)) {
                    let mut sums = [_mm256_setzero_si256(); 2];
                    for (block, mask) in blocks.iter().zip(masks) {
                        for (half, cells) in block.as_chunks().0.iter().enumerate() {
                            sums = $add(sums, load(cells), (mask >> (32 * half)) as i32);
                        }
                    }
                    sum += $total(sums);
                }
                sum
            }
        }
    };
}

scans!(bits_8, i8, _mm256_set1_epi8, _mm256_sub_epi8, _mm256_cmpgt_epi8, pack_8, add_8, total_8);
scans!(
    bits_16,
    i16,
    _mm256_set1_epi16,
    _mm256_sub_epi16,
    _mm256_cmpgt_epi16,
    pack_16,
    add_16,
    total_16
);
scans!(
    bits_32,
    i32,
    _mm256_set1_epi32,
    _mm256_sub_epi32,
    _mm256_cmpgt_epi32,
    pack_32,
    add_32,
    total_32
);
scans!(
    bits_64,
    i64,
    _mm256_set1_epi64x,
    _mm256_sub_epi64,
    _mm256_cmpgt_epi64,
    pack_64,
    add_64,
    total_64
);

type Sums = [__m256i; 2];

#[inline]
#[target_feature(enable = "avx2")]
fn pack_8([all]: [__m256i; 1]) -> i32 {
    _mm256_movemask_epi8(all)
}

/// Packing works on each half of a vector alone, so the order must then be put right.
#[inline]
#[target_feature(enable = "avx2")]
fn pack_16([a, b]: [__m256i; 2]) -> i32 {
    _mm256_movemask_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(a, b)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn pack_32([a, b, c, d]: [__m256i; 4]) -> i32 {
    let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order))
}

#[inline]
#[target_feature(enable = "avx2")]
fn pack_64(vectors: [__m256i; 8]) -> i32 {
    let mut bits = 0;
    for (at, vector) in vectors.into_iter().enumerate() {
        bits |= _mm256_movemask_pd(_mm256_castsi256_pd(vector)) << (4 * at);
    }
    bits
}

/// Sums in 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn add_8([sum, unused]: Sums, [cells]: [__m256i; 1], bits: i32) -> Sums {
    const EACH: i64 = 0x0101_0101_0101_0101;
    let bytes = _mm256_setr_epi64x(0, EACH, 2 * EACH, 3 * EACH);
    let own = _mm256_set1_epi64x(i64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]));
    let spread = _mm256_and_si256(_mm256_shuffle_epi8(_mm256_set1_epi32(bits), bytes), own);
    let ones = _mm256_min_epu8(spread, _mm256_set1_epi8(1));
    [_mm256_add_epi16(sum, _mm256_maddubs_epi16(ones, cells)), unused]
}

/// Sums in 32 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn add_16(mut sums: Sums, cells: [__m256i; 2], bits: i32) -> Sums {
    let own = _mm256_setr_epi16(
        1,
        2,
        4,
        8,
        16,
        32,
        64,
        128,
        256,
        512,
        1024,
        2048,
        4096,
        8192,
        16384,
        i16::MIN,
    );
    for (at, (sum, cells)) in sums.iter_mut().zip(cells).enumerate() {
        let spread = _mm256_and_si256(_mm256_set1_epi16((bits >> (16 * at)) as i16), own);
        let ones = _mm256_min_epu16(spread, _mm256_set1_epi16(1));
        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(ones, cells));
    }
    sums
}

/// The sums of whole cells, which wrap, and of their upper halves, which do not.
#[inline]
#[target_feature(enable = "avx2")]
fn add_32([mut wholes, mut uppers]: Sums, cells: [__m256i; 4], bits: i32) -> Sums {
    let (bits, mut own) = (_mm256_set1_epi32(bits), _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128));
    for cells in cells {
        let cells = _mm256_and_si256(cells, _mm256_cmpeq_epi32(_mm256_and_si256(bits, own), own));
        wholes = _mm256_add_epi32(wholes, cells);
        uppers = _mm256_add_epi32(uppers, _mm256_srai_epi32::<16>(cells));
        own = _mm256_slli_epi32::<8>(own);
    }
    [wholes, uppers]
}

/// As `add_32`.
#[inline]
#[target_feature(enable = "avx2")]
fn add_64([mut wholes, mut uppers]: Sums, cells: [__m256i; 8], bits: i32) -> Sums {
    let (bits, mut own) = (_mm256_set1_epi32(bits), _mm256_setr_epi64x(1, 2, 4, 8));
    for cells in cells {
        let cells = _mm256_and_si256(cells, _mm256_cmpeq_epi64(_mm256_and_si256(bits, own), own));
        // There is no signed shift of 64 bits.
        let signs = _mm256_srai_epi32::<31>(cells);
        let upper = _mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(cells), signs);
        (wholes, uppers) = (_mm256_add_epi64(wholes, cells), _mm256_add_epi64(uppers, upper));
        own = _mm256_slli_epi64::<4>(own);
    }
    [wholes, uppers]
}

#[inline]
#[target_feature(enable = "avx2")]
fn total_8([sum, unused]: Sums) -> i128 {
    total_16([_mm256_madd_epi16(sum, _mm256_set1_epi16(1)), unused])
}

#[inline]
#[target_feature(enable = "avx2")]
fn total_16([first, second]: Sums) -> i128 {
    wrapping_sum_32(_mm256_add_epi32(first, second)).into()
}

#[inline]
#[target_feature(enable = "avx2")]
fn total_32([wholes, uppers]: Sums) -> i128 {
    let lowers = _mm256_sub_epi32(wholes, _mm256_slli_epi32::<16>(uppers));
    ((i64::from(wrapping_sum_32(uppers)) << 16) + i64::from(wrapping_sum_32(lowers))).into()
}

#[inline]
#[target_feature(enable = "avx2")]
fn total_64([wholes, uppers]: Sums) -> i128 {
    let lowers = _mm256_sub_epi64(wholes, _mm256_slli_epi64::<32>(uppers));
    (i128::from(wrapping_sum_64(uppers)) << 32) + i128::from(wrapping_sum_64(lowers))
}

#[inline]
fn wrapping_sum_32(vector: __m256i) -> i32 {
    // SAFETY: any 32 bytes are valid as either.
    let lanes: [i32; 8] = unsafe { std::mem::transmute(vector) };
    lanes.into_iter().fold(0, i32::wrapping_add)
}

#[inline]
fn wrapping_sum_64(vector: __m256i) -> i64 {
    // SAFETY: any 32 bytes are valid as either.
    let lanes: [i64; 4] = unsafe { std::mem::transmute(vector) };
    lanes.into_iter().fold(0, i64::wrapping_add)
}
