//! The chosen scans, their portable twins and a row-by-row reading must all agree.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Lane, keep_between, masked_sum, portable};
use crate::row_set::rows_in;

fn agree<T: Lane>(cells: &[T], low: T, high: T, masks: &[u64]) {
    let rows = || masks.iter().enumerate().flat_map(|(at, &word)| rows_in(at, word));
    let sum: i128 = rows().map(|row| cells[row].into()).sum();
    assert_eq!(portable::masked_sum(cells, masks), sum);
    assert_eq!(masked_sum(cells, masks), sum);

    let mut inside = vec![0; masks.len()];
    for row in rows().filter(|&row| (low..=high).contains(&cells[row])) {
        inside[row / 64] |= 1 << (row % 64);
    }
    let (mut chosen, mut twin) = (masks.to_vec(), masks.to_vec());
    keep_between(cells, low, high, &mut chosen);
    portable::keep_between(cells, low, high, &mut twin);
    assert_eq!(twin, inside);
    assert_eq!(chosen, inside);

    let mut kept = masks.to_vec();
    if let Some(own) = T::with_avx2(cells, low, high, &mut kept) {
        assert_eq!((own, kept), (sum, inside));
    }
}

/// Stretches of empty, full, mixed and one-row words, long enough to be skipped together.
fn masks() -> impl Strategy<Value = Vec<u64>> {
    let one_row = (0..64).prop_map(|bit| 1_u64 << bit);
    let stretch = prop_oneof![
        vec(Just(0), 1..40),
        vec(Just(u64::MAX), 1..20),
        vec(any::<u64>(), 1..20),
        vec(one_row, 1),
    ];
    vec(stretch, 0..5).prop_map(|stretches| stretches.concat())
}

macro_rules! twins {
    ($($name:ident: $lane:ty, $min:expr, $max:expr;)*) => {
        proptest! {
            #![proptest_config(ProptestConfig {
                cases: 64,
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..ProptestConfig::default()
            })]
            $(
                #[test]
                fn $name(
                    masks in masks(),
                    pool in vec(prop_oneof![Just($min), Just($max), -2..=2 as $lane, $min..=$max], 2..200),
                ) {
                    let rows = masks.len() * 64;
                    let cells: Vec<$lane> = pool.iter().copied().cycle().take(rows).collect();
                    agree(&cells, pool[0], pool[1], &masks);
                    agree(&cells, pool[1], pool[0], &masks);
                    agree(&cells, pool[0], pool[0], &masks);
                    // The sums likeliest to wrap.
                    agree(&vec![$min; rows], $min, $max, &masks);
                    agree(&vec![$max; rows], $min, $max, &masks);
                }
            )*
        }
    };
}

twins! {
    scans_of_8_bit_cells_match_their_twins: i8, i8::MIN, i8::MAX;
    scans_of_16_bit_cells_match_their_twins: i16, i16::MIN, i16::MAX;
    scans_of_32_bit_cells_match_their_twins: i32, i32::MIN, i32::MAX;
    scans_of_64_bit_cells_match_their_twins: i64, i64::MIN, i64::MAX;
    scans_of_128_bit_cells_match_their_twins: i128, -(1_i128 << 100), 1_i128 << 100;
}
