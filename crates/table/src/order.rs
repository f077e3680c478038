//! Stable sorting that is compiled once.
//!
//! The standard sort is compiled anew for each closure, and a hundred of those cost most of a minute
//! in every build. This one sorts positions through one dynamic comparison. It is slower to run, so
//! inner loops and lists as long as a table keep the standard one.

use std::cmp::Ordering;

pub trait OrderBy<T> {
    /// As `sort_by`.
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// As `sort_by_cached_key`.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> OrderBy<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        apply(self, swaps);
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        if self.len() > 1 {
            let keys = Vec::from_iter(self.iter().map(key));
            apply(self, swaps(keys.len(), &mut |a, b| keys[a].cmp(&keys[b])));
        }
    }
}

fn apply<T>(items: &mut [T], swaps: Vec<usize>) {
    swaps.into_iter().enumerate().for_each(|(at, other)| items.swap(at, other));
}

/// What to swap each position with, in turn.
fn swaps(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..length);
    sources.sort_by(|&a, &b| compare(a, b));
    for at in 0..length {
        // An earlier swap has moved it on.
        while sources[at] < at {
            sources[at] = sources[sources[at]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        for length in 0..200 {
            let items =
                Vec::from_iter((0..length).map(|at| (at * at * 7919 % (length / 3 + 1), at)));
            let [mut sorted, mut by_key, mut by_comparison] = [0; 3].map(|_| items.clone());
            sorted.sort_by_key(|it| it.0);
            by_key.order_by_key(|it| it.0);
            by_comparison.order_by(|a, b| a.0.cmp(&b.0));
            assert_eq!([&by_key, &by_comparison], [&sorted; 2]);
        }
    }
}
