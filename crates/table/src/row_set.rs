use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Sub, SubAssign};

use smallvec::{SmallVec, smallvec};

use crate::kernels;

/// A set of rows of one table, a bit for each row.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RowSet {
    words: SmallVec<[u64; 2]>,
}

impl RowSet {
    /// No row of a table of `rows` rows.
    pub fn none(rows: usize) -> Self {
        Self { words: smallvec![0; rows.div_ceil(64)] }
    }

    /// Every row of a table of `rows` rows.
    pub fn all(rows: usize) -> Self {
        let mut words: SmallVec<_> = smallvec![u64::MAX; rows / 64];
        if !rows.is_multiple_of(64) {
            words.push((1 << (rows % 64)) - 1);
        }
        Self { words }
    }

    /// The given `members` of a table of `rows` rows.
    pub fn of(rows: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::none(rows);
        members.into_iter().for_each(|row| set.insert(row));
        set
    }

    /// No row of the same table.
    pub fn emptied(&self) -> Self {
        Self { words: smallvec![0; self.words.len()] }
    }

    /// Keeps each row with a chance of `sixty_fourths` in 64, given a source of random words.
    pub fn thinned(&self, sixty_fourths: u32, mut random: impl FnMut() -> u64) -> Self {
        // Each binary digit of the chance, lowest first, halves the odds so far or their complement.
        let digit = |kept: u64, bit: u32, word: u64| {
            if sixty_fourths >> bit & 1 == 1 { kept | word } else { kept & word }
        };
        let mut thin = |word: &u64| word & (0..6).fold(0, |kept, bit| digit(kept, bit, random()));
        Self { words: self.words.iter().map(&mut thin).collect() }
    }

    pub fn insert(&mut self, row: usize) {
        self.words[row / 64] |= 1 << (row % 64);
    }

    pub fn remove(&mut self, row: usize) {
        self.words[row / 64] &= !(1 << (row % 64));
    }

    pub fn contains(&self, row: usize) -> bool {
        self.words[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn len(&self) -> usize {
        kernels::count_common(&self.words, &self.words)
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// How many rows are in both sets.
    pub fn common(&self, other: &Self) -> usize {
        kernels::count_common(&self.words, &other.words)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.words.iter().zip(&other.words).all(|(mine, theirs)| mine & !theirs == 0)
    }

    pub fn first(&self) -> Option<usize> {
        self.iter().next()
    }

    /// The rows in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.words.iter().enumerate().flat_map(|(at, &word)| rows_in(at, word))
    }

    /// The bits, 64 rows a word, lowest row first.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }
}

/// The rows that the word at position `at` holds.
pub(crate) fn rows_in(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(at * 64 + bit)
    })
}

// The derived clone would copy word by word.
impl Clone for RowSet {
    fn clone(&self) -> Self {
        Self { words: SmallVec::from_slice(&self.words) }
    }
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, $combine:expr) => {
        impl $assign<&RowSet> for RowSet {
            fn $assign_method(&mut self, other: &RowSet) {
                let combine = $combine;
                for (mine, theirs) in self.words.iter_mut().zip(other.words.iter()) {
                    *mine = combine(*mine, *theirs);
                }
            }
        }

        impl $operator<&RowSet> for &RowSet {
            type Output = RowSet;

            fn $method(self, other: &RowSet) -> RowSet {
                let combine = $combine;
                // One pass for a long set; a short one stays off the heap.
                if self.words.spilled() && self.words.len() == other.words.len() {
                    let pairs = self.words.iter().zip(other.words.iter());
                    let words = pairs.map(|(mine, theirs)| combine(*mine, *theirs)).collect();
                    return RowSet { words: SmallVec::from_vec(words) };
                }
                let mut result = self.clone();
                result.$assign_method(other);
                result
            }
        }
    };
}

set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a: u64, b: u64| a & b);
set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a: u64, b: u64| a | b);
set_operator!(BitXor bitxor, BitXorAssign bitxor_assign, |a: u64, b: u64| a ^ b);
set_operator!(Sub sub, SubAssign sub_assign, |a: u64, b: u64| a & !b);
