//! Intersection, union, symmetric difference and difference, for each pair of forms.

use std::cmp::Ordering;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Sub, SubAssign};

use smallvec::SmallVec;

use super::{Bits, Entry, RowSet, WIDE};

trait Combine: Fn(u64, u64) -> u64 + Copy {
    /// Whether a row that only the left set has is kept, and one that only the right has.
    fn keeps(self) -> (bool, bool) {
        (self(1, 0) == 1, self(0, 1) == 1)
    }
}

impl<F: Fn(u64, u64) -> u64 + Copy> Combine for F {}

#[inline]
fn assign(left: &mut RowSet, right: &RowSet, combine: impl Combine) {
    match (&mut left.0, &right.0) {
        (Bits::Dense(own), Bits::Dense(theirs)) => {
            own.iter_mut().zip(theirs.iter()).for_each(|(own, &it)| *own = combine(*own, it));
            if combine.keeps() != (true, true) || combine(1, 1) == 0 {
                left.compact();
            }
        }
        (Bits::Dense(own), Bits::Sparse(theirs)) if combine.keeps().0 => {
            for &(at, word) in &theirs.entries {
                own[at as usize] = combine(own[at as usize], word);
            }
        }
        _ => *left = with_sparse(left, right, combine),
    }
}

#[inline]
fn combined(left: &RowSet, right: &RowSet, combine: impl Combine) -> RowSet {
    match (&left.0, &right.0) {
        // One pass for a long set; a short one stays off the heap.
        (Bits::Dense(own), Bits::Dense(theirs))
            if own.len() >= WIDE && own.len() == theirs.len() =>
        {
            let words = own.iter().zip(theirs.iter()).map(|(&own, &it)| combine(own, it));
            let mut result = RowSet(Bits::Dense(SmallVec::from_vec(words.collect())));
            result.compact();
            result
        }
        (Bits::Dense(own), Bits::Dense(theirs)) => {
            let mut words = SmallVec::from_slice(own);
            words.iter_mut().zip(theirs.iter()).for_each(|(own, &it)| *own = combine(*own, it));
            RowSet(Bits::Dense(words))
        }
        _ => with_sparse(left, right, combine),
    }
}

/// Where either set is sparse.
fn with_sparse(left: &RowSet, right: &RowSet, combine: impl Combine) -> RowSet {
    let (width, flipped) = (left.width(), |right, left| combine(left, right));
    match (&left.0, &right.0, combine.keeps()) {
        (Bits::Sparse(own), _, (_, false)) if own.entries.is_empty() => left.clone(),
        (Bits::Sparse(own), Bits::Sparse(theirs), (false, false))
            if theirs.entries.len() < own.entries.len() =>
        {
            within(&theirs.entries, left, flipped)
        }
        (Bits::Sparse(own), _, (_, false)) => within(&own.entries, right, combine),
        (_, Bits::Sparse(theirs), (false, _)) => within(&theirs.entries, left, flipped),
        (Bits::Sparse(own), Bits::Sparse(theirs), _) => {
            RowSet::of_entries(width, merged(&own.entries, &theirs.entries, combine))
        }
        (Bits::Sparse(_), ..) => changed(right, left, flipped),
        _ => changed(left, right, combine),
    }
}

/// Where no row outside `entries` is kept.
fn within(entries: &[Entry], other: &RowSet, combine: impl Combine) -> RowSet {
    let each = entries.iter().map(|&(at, word)| (at, combine(word, other.word(at as usize))));
    RowSet::of_entries(other.width(), each.filter(|entry| entry.1 != 0).collect())
}

/// Where every row outside `few` stays as it is in `many`.
fn changed(many: &RowSet, few: &RowSet, combine: impl Combine) -> RowSet {
    let mut result = many.clone();
    let words = result.words_mut();
    few.entries().for_each(|(at, word)| words[at as usize] = combine(words[at as usize], word));
    result
}

/// Where a word that only one has is kept.
fn merged(mut left: &[Entry], mut right: &[Entry], combine: impl Combine) -> Vec<Entry> {
    let mut all = Vec::with_capacity(left.len() + right.len());
    while let ([own, own_rest @ ..], [theirs, their_rest @ ..]) = (left, right) {
        let entry;
        (entry, left, right) = match own.0.cmp(&theirs.0) {
            Ordering::Less => (*own, own_rest, right),
            Ordering::Greater => (*theirs, left, their_rest),
            Ordering::Equal => ((own.0, combine(own.1, theirs.1)), own_rest, their_rest),
        };
        all.extend((entry.1 != 0).then_some(entry));
    }
    all.extend_from_slice(if left.is_empty() { right } else { left });
    all
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, $combine:expr) => {
        impl $assign<&RowSet> for RowSet {
            fn $assign_method(&mut self, other: &RowSet) {
                assign(self, other, $combine);
            }
        }

        impl $operator<&RowSet> for &RowSet {
            type Output = RowSet;

            fn $method(self, other: &RowSet) -> RowSet {
                combined(self, other, $combine)
            }
        }
    };
}

set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a: u64, b: u64| a & b);
set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a: u64, b: u64| a | b);
set_operator!(BitXor bitxor, BitXorAssign bitxor_assign, |a: u64, b: u64| a ^ b);
set_operator!(Sub sub, SubAssign sub_assign, |a: u64, b: u64| a & !b);
