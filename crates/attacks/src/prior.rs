//! A prior's codes by rank, and guesses from estimates.

use spillcheck_protocol::{Prior, Support};
use spillcheck_table::Value;

pub(crate) trait PriorExt {
    /// How many of its codes are below `code`.
    fn rank(&self, code: i128) -> i128;
    /// The code that has this rank.
    fn code_at(&self, rank: i128) -> i128;
    /// Its codes, ascending.
    fn codes(&self) -> impl DoubleEndedIterator<Item = i128> {
        (0..self.rank(i128::MAX)).map(|rank| self.code_at(rank))
    }
    /// The best guess for a code that is thought to be near `estimate`.
    fn guess_near(&self, estimate: f64) -> Value;
}

impl PriorExt for Prior {
    fn rank(&self, code: i128) -> i128 {
        match &self.support {
            Support::Range(low, high) => code.clamp(*low, high + 1) - low,
            Support::Listed(codes) => codes.partition_point(|&own| own < code) as i128,
        }
    }

    fn code_at(&self, rank: i128) -> i128 {
        match &self.support {
            Support::Range(low, _) => low + rank,
            Support::Listed(codes) => codes[rank as usize],
        }
    }

    fn guess_near(&self, estimate: f64) -> Value {
        self.middle(self.window_around(estimate))
    }
}
