//! Sets of rows. Attacks ask mostly about a few people, so in a large table a small set keeps only
//! the words that have a row, and costs time by its own size and not the table's.

mod operators;
#[cfg(test)]
mod tests;

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use smallvec::{SmallVec, smallvec};

use crate::kernels;

/// So many words need no allocation, and are always dense.
const INLINE: usize = 6;
/// A set of fewer words than this is sparse only while it is empty.
const WIDE: usize = 64;
/// A sparse set has a row in at most one word in so many.
const SPARSITY: usize = 12;

/// A word's position, and its bits.
pub(crate) type Entry = (u32, u64);

/// A set of rows of one table, a bit for each row.
#[derive(Debug)]
pub struct RowSet(pub(crate) Bits);

/// Either can hold any set, and nothing but speed depends on which does.
#[derive(Debug)]
pub(crate) enum Bits {
    Dense(SmallVec<[u64; INLINE]>),
    Sparse(Sparse),
}

#[derive(Debug)]
pub(crate) struct Sparse {
    width: usize,
    /// By position. None is 0.
    pub entries: Vec<Entry>,
    /// Made if `words` is called.
    words: OnceLock<Box<[u64]>>,
}

impl Sparse {
    fn find(&self, at: usize) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&at, |entry| entry.0 as usize)
    }

    fn spread(&self) -> SmallVec<[u64; INLINE]> {
        let mut words = smallvec![0; self.width];
        self.entries.iter().for_each(|&(at, word)| words[at as usize] = word);
        words
    }
}

/// The most entries that a sparse set of this width has.
pub(crate) fn most_entries(width: usize) -> usize {
    if width < WIDE { 0 } else { width / SPARSITY }
}

impl RowSet {
    /// No row of a table of `rows` rows.
    #[inline]
    pub fn none(rows: usize) -> Self {
        match rows.div_ceil(64) {
            width @ ..=INLINE => Self(Bits::Dense(smallvec![0; width])),
            width => Self::of_entries(width, Vec::new()),
        }
    }

    /// Every row of a table of `rows` rows.
    pub fn all(rows: usize) -> Self {
        let mut words: SmallVec<_> = smallvec![u64::MAX; rows / 64];
        if !rows.is_multiple_of(64) {
            words.push((1 << (rows % 64)) - 1);
        }
        Self(Bits::Dense(words))
    }

    /// The given `members` of a table of `rows` rows.
    pub fn of(rows: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::none(rows);
        members.into_iter().for_each(|row| set.insert(row));
        set
    }

    /// `entries` are in order, and none is 0.
    #[inline]
    pub(crate) fn of_entries(width: usize, entries: Vec<Entry>) -> Self {
        let sparse = Sparse { width, entries, words: OnceLock::new() };
        match width > INLINE && sparse.entries.len() <= most_entries(width) {
            true => Self(Bits::Sparse(sparse)),
            false => Self(Bits::Dense(sparse.spread())),
        }
    }

    /// No row of the same table.
    #[inline]
    pub fn emptied(&self) -> Self {
        Self::none(64 * self.width())
    }

    /// Keeps each row with a chance of `sixty_fourths` in 64, given a source of random words.
    pub fn thinned(&self, sixty_fourths: u32, mut random: impl FnMut() -> u64) -> Self {
        // Each binary digit of the chance, lowest first, halves the odds so far or their complement.
        let digit = |kept: u64, bit: u32, word: u64| {
            if sixty_fourths >> bit & 1 == 1 { kept | word } else { kept & word }
        };
        let mut thin = |word: &u64| word & (0..6).fold(0, |kept, bit| digit(kept, bit, random()));
        Self(Bits::Dense(self.words().iter().map(&mut thin).collect()))
    }

    #[inline]
    pub fn insert(&mut self, row: usize) {
        match &mut self.0 {
            Bits::Dense(words) => words[row / 64] |= 1 << (row % 64),
            Bits::Sparse(_) => self.set_word(row / 64, self.word(row / 64) | 1 << (row % 64)),
        }
    }

    #[inline]
    pub fn remove(&mut self, row: usize) {
        match &mut self.0 {
            Bits::Dense(words) => words[row / 64] &= !(1 << (row % 64)),
            Bits::Sparse(_) => self.set_word(row / 64, self.word(row / 64) & !(1 << (row % 64))),
        }
    }

    fn set_word(&mut self, at: usize, word: u64) {
        match &mut self.0 {
            Bits::Sparse(sparse) if sparse.entries.len() < most_entries(sparse.width) => {
                assert!(at < sparse.width, "a row beyond the table");
                sparse.words.take();
                match (sparse.find(at), word) {
                    (Ok(place), 0) => drop(sparse.entries.remove(place)),
                    (Ok(place), _) => sparse.entries[place].1 = word,
                    (Err(_), 0) => {}
                    (Err(place), _) => sparse.entries.insert(place, (at as u32, word)),
                }
            }
            _ => self.words_mut()[at] = word,
        }
    }

    #[inline]
    pub(crate) fn word(&self, at: usize) -> u64 {
        match &self.0 {
            Bits::Dense(words) => words[at],
            Bits::Sparse(sparse) => sparse.find(at).map_or(0, |place| sparse.entries[place].1),
        }
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.word(row / 64) >> (row % 64) & 1 == 1
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Bits::Sparse(sparse) if sparse.entries.is_empty() => 0,
            Bits::Dense(words) => kernels::count_common(words, words),
            Bits::Sparse(sparse) => kernels::count_entries(&sparse.entries, |_| u64::MAX),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries().next().is_none()
    }

    /// How many rows are in both sets.
    pub fn common(&self, other: &Self) -> usize {
        match (&self.0, &other.0) {
            (Bits::Dense(own), Bits::Dense(theirs)) => kernels::count_common(own, theirs),
            (Bits::Sparse(few), Bits::Dense(words)) | (Bits::Dense(words), Bits::Sparse(few)) => {
                kernels::count_entries(&few.entries, |at| words[at])
            }
            (Bits::Sparse(own), Bits::Sparse(theirs)) => {
                let (few, many) = if own.entries.len() < theirs.entries.len() {
                    (own, other)
                } else {
                    (theirs, self)
                };
                kernels::count_entries(&few.entries, |at| many.word(at))
            }
        }
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Bits::Dense(own), Bits::Dense(theirs)) => {
                let strays = |(own, theirs): (&[u64], &[u64])| {
                    own.iter().zip(theirs).fold(0, |any, (own, theirs)| any | own & !theirs)
                };
                own.chunks(16).zip(theirs.chunks(16)).all(|words| strays(words) == 0)
            }
            _ => self.entries().all(|(at, word)| word & !other.word(at as usize) == 0),
        }
    }

    #[inline]
    pub fn first(&self) -> Option<usize> {
        self.iter().next()
    }

    /// The rows in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.entries().flat_map(|(at, word)| rows_in(at as usize, word))
    }

    /// The words that have a row.
    #[inline]
    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> + '_ {
        let (words, entries): (&[u64], &[Entry]) = match &self.0 {
            Bits::Dense(words) => (words, &[]),
            Bits::Sparse(sparse) => (&[], &sparse.entries),
        };
        let words = words.iter().enumerate().filter(|(_, word)| **word != 0);
        words.map(|(at, &word)| (at as u32, word)).chain(entries.iter().copied())
    }

    /// A quick hash. Sets that share one can be found on purpose, so nothing secret may rest on it.
    pub fn fingerprint(&self) -> u64 {
        // An empty word adds nothing, so both forms agree.
        let mixed = |sum: u64, (at, word): (usize, u64)| {
            let factor = (at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c16) ^ 0xbf58_476d_1ce4_e5b9;
            let product = u128::from(word).wrapping_mul(factor.into());
            sum.wrapping_add(product as u64 ^ (product >> 64) as u64)
        };
        match &self.0 {
            Bits::Dense(words) => words.iter().copied().enumerate().fold(0, mixed),
            Bits::Sparse(it) => it.entries.iter().map(|it| (it.0 as usize, it.1)).fold(0, mixed),
        }
    }

    /// The number of `words`.
    #[inline]
    pub fn width(&self) -> usize {
        match &self.0 {
            Bits::Dense(words) => words.len(),
            Bits::Sparse(sparse) => sparse.width,
        }
    }

    /// Whether it is so large that a filter is worth planning.
    #[inline]
    pub fn is_costly(&self) -> bool {
        matches!(&self.0, Bits::Dense(words) if words.len() >= WIDE)
    }

    /// The bits, 64 rows a word, lowest row first.
    pub fn words(&self) -> &[u64] {
        match &self.0 {
            Bits::Dense(words) => words,
            Bits::Sparse(sparse) => sparse.words.get_or_init(|| sparse.spread().into_boxed_slice()),
        }
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        if let Bits::Sparse(sparse) = &self.0 {
            self.0 = Bits::Dense(sparse.spread());
        }
        match &mut self.0 {
            Bits::Dense(words) => words,
            Bits::Sparse(_) => &mut [],
        }
    }

    /// Becomes sparse, if it has few enough rows.
    #[inline]
    pub(crate) fn compact(&mut self) {
        if let Bits::Dense(words) = &self.0
            && words.len() >= WIDE
            && let Some(entries) = kernels::entries(words, most_entries(words.len()))
        {
            *self = Self::of_entries(words.len(), entries);
        }
    }
}

/// The rows that the word at position `at` holds.
#[inline]
pub(crate) fn rows_in(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(at * 64 + bit)
    })
}

// The derived clone would copy word by word.
impl Clone for RowSet {
    #[inline]
    fn clone(&self) -> Self {
        match &self.0 {
            Bits::Dense(words) => Self(Bits::Dense(SmallVec::from_slice(words))),
            Bits::Sparse(sparse) => Self::of_entries(sparse.width, sparse.entries.clone()),
        }
    }
}

impl PartialEq for RowSet {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Bits::Dense(own), Bits::Dense(theirs)) => own == theirs,
            _ => self.width() == other.width() && self.entries().eq(other.entries()),
        }
    }
}

impl Eq for RowSet {}

impl Hash for RowSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint());
    }
}
