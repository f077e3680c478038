//! Both forms of a row set must behave as a plain set does.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use proptest::collection::btree_set;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::RowSet;

const ROWS: usize = 20_001;

/// Tiny, about as large as a sparse set gets, bunched, and large.
fn members() -> impl Strategy<Value = BTreeSet<usize>> {
    prop_oneof![
        btree_set(0..ROWS, 0..4),
        btree_set(0..ROWS, 15..40),
        btree_set(ROWS - 900..ROWS, 0..300),
        btree_set(0..ROWS, 500..900),
    ]
}

/// As it is built, and dense.
fn forms(members: &BTreeSet<usize>) -> [RowSet; 2] {
    let built = RowSet::of(ROWS, members.iter().rev().copied());
    let mut dense = built.clone();
    dense.words_mut();
    [built, dense]
}

fn assert_holds(set: &RowSet, members: &BTreeSet<usize>) {
    assert!(set.iter().eq(members.iter().copied()));
    assert_eq!((set.len(), set.is_empty()), (members.len(), members.is_empty()));
    assert!(members.iter().all(|&row| set.contains(row)));
    let hasher = RandomState::new();
    for form in forms(members) {
        assert_eq!((&form, form.words()), (set, set.words()));
        assert_eq!(hasher.hash_one(&form), hasher.hash_one(set));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_operator_agrees_with_plain_sets(a in members(), b in members(), shared in 0..30_usize) {
        let b = &b | &a.iter().copied().take(shared).collect();
        for (left, right) in forms(&a).iter().flat_map(|it| forms(&b).map(|own| (it, own))) {
            let assigned = |assign: fn(&mut RowSet, &RowSet)| {
                let mut set = left.clone();
                assign(&mut set, &right);
                set
            };
            for (results, wanted) in [
                ([left & &right, assigned(|it, own| *it &= own)], &a & &b),
                ([left | &right, assigned(|it, own| *it |= own)], &a | &b),
                ([left ^ &right, assigned(|it, own| *it ^= own)], &a ^ &b),
                ([left - &right, assigned(|it, own| *it -= own)], &a - &b),
            ] {
                results.iter().for_each(|set| assert_holds(set, &wanted));
            }
            assert_eq!(left.common(&right), (&a & &b).len());
            assert_eq!((left.is_subset(&right), *left == right), (a.is_subset(&b), a == b));
        }
    }

    #[test]
    fn words_that_were_read_follow_later_changes(mut a in members(), changes in members()) {
        let [mut set, _] = forms(&a);
        for row in changes.into_iter().take(20).chain(a.first().copied()) {
            assert_eq!(set.words()[row / 64] >> (row % 64) & 1 == 1, a.contains(&row));
            if a.remove(&row) {
                set.remove(row);
            } else {
                a.insert(row);
                set.insert(row);
            }
            assert_holds(&set, &a);
        }
    }
}
