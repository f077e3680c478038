//! Totals over runs of neighbouring labels, as a wider band would gather them.

use std::collections::BTreeMap;

/// The least and most people with some labels: in all, and with each label of another dimension.
pub(super) type Profile = BTreeMap<Option<usize>, [f64; 2]>;

/// Where hidden figures let several runs from one label fit, so many of the longest are tried, and
/// so many of the first whose shown figures are enough.
const MOST_ENDS: usize = 4;

/// For each figure that most labels have, its prefix sums: of the least, of the most, and of the
/// labels that have no most. They go twice round, since a run may pass the end, as winter does.
pub(super) struct Runs {
    labels: usize,
    sums: BTreeMap<Option<usize>, Vec<[f64; 3]>>,
}

impl Runs {
    pub fn of(each: &[Profile]) -> Self {
        let mut uses = BTreeMap::new();
        each.iter().flat_map(Profile::keys).for_each(|key| *uses.entry(key).or_insert(0) += 1);
        let mut sums = BTreeMap::new();
        for (key, _) in uses.into_iter().filter(|it| 2 * it.1 > each.len()) {
            let mut own = vec![[0.0; 3]];
            for profile in each.iter().chain(each) {
                let [low, high] = profile.get(key).copied().unwrap_or([0.0, f64::INFINITY]);
                let (high, open) = if high.is_finite() { (high, 0.0) } else { (0.0, 1.0) };
                let last = own[own.len() - 1];
                own.push([last[0] + low, last[1] + high, last[2] + open]);
            }
            sums.insert(*key, own);
        }
        Self { labels: each.len(), sums }
    }

    /// How many there are, short of all the labels.
    pub fn count(&self) -> usize {
        self.labels * self.labels.saturating_sub(1)
    }

    /// Those that could have the best known of the figures that are `wanted`.
    pub fn near(&self, wanted: &Profile) -> Vec<Profile> {
        let shared = wanted.iter().filter_map(|(key, own)| Some((own, self.sums.get(key)?)));
        let width = |it: &[f64; 2]| it[1] - it[0];
        let Some((&[least, most], sums)) = shared.min_by(|a, b| width(a.0).total_cmp(&width(b.0)))
        else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for start in 0..self.labels {
            let ends = &sums[start + 1..start + self.labels];
            let longest = start + ends.partition_point(|it| it[0] - sums[start][0] <= most);
            let enough = start + 1 + ends.partition_point(|it| it[0] - sums[start][0] < least);
            let first = (enough..=longest.saturating_sub(MOST_ENDS)).take(MOST_ENDS);
            let ends = first.chain((start + 1..=longest).rev().take(MOST_ENDS));
            for end in ends.take_while(|&end| between(sums, start, end)[1] >= least) {
                found.push(
                    self.sums.iter().map(|(key, it)| (*key, between(it, start, end))).collect(),
                );
            }
        }
        found
    }
}

fn between(sums: &[[f64; 3]], start: usize, end: usize) -> [f64; 2] {
    let [low, high, open] = [0, 1, 2].map(|at| sums[end][at] - sums[start][at]);
    [low, if open > 0.0 { f64::INFINITY } else { high }]
}
