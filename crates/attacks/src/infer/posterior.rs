//! The posterior distribution of one cell of the secret.

use spillcheck_protocol::Prior;
use spillcheck_table::Value;

use crate::prior::PriorExt;

/// A piecewise uniform distribution: within each run of the prior's codes, all are equally likely.
#[derive(Clone)]
pub(crate) struct Posterior {
    prior: Prior,
    /// The first code of each run, and its probability.
    runs: Vec<(i128, f64)>,
}

impl Posterior {
    pub fn new(prior: &Prior) -> Self {
        Self { runs: vec![(prior.bounds().0, 1.0)], prior: prior.clone() }
    }

    /// The rank of a run's first code, and how many it holds.
    fn extent(&self, at: usize) -> (i128, i128) {
        let first = self.prior.rank(self.runs[at].0);
        let end =
            self.runs.get(at + 1).map_or(self.prior.count() as i128, |run| self.prior.rank(run.0));
        (first, end - first)
    }

    /// The chance of a code below the one given.
    fn cumulative(&self) -> impl Fn(i128) -> f64 {
        let before: Vec<_> = (self.runs.iter())
            .scan(0.0, |sum, run| Some(std::mem::replace(sum, *sum + run.1)))
            .collect();
        move |code| {
            let at = self.runs.partition_point(|run| run.0 <= code).saturating_sub(1);
            let (first, size) = self.extent(at);
            before[at] + self.runs[at].1 * (self.prior.rank(code) - first) as f64 / size as f64
        }
    }

    /// The chance of a code from `low` to `high`.
    pub fn chance(&self, (low, high): (i128, i128)) -> f64 {
        let below = self.cumulative();
        below(high + 1) - below(low)
    }

    /// Whether the code is certainly in this range, or certainly outside it.
    pub fn is_decided(&self, codes: (i128, i128)) -> bool {
        !(1e-9..1.0 - 1e-9).contains(&self.chance(codes))
    }

    fn split(&mut self, code: i128) {
        let (rank, at) = (self.prior.rank(code), self.runs.partition_point(|run| run.0 <= code));
        let Some(at) = at.checked_sub(1) else { return };
        let (first, size) = self.extent(at);
        if first < rank && rank < first + size {
            let upper = self.runs[at].1 * (first + size - rank) as f64 / size as f64;
            self.runs[at].1 -= upper;
            self.runs.insert(at + 1, (self.prior.code_at(rank), upper));
        }
    }

    /// Cuts the prior into `parts` runs, for evidence that changes gradually with the code.
    pub fn refine(&mut self, parts: i128) {
        let count = self.prior.count() as i128;
        (1..parts).for_each(|part| self.split(self.prior.code_at(count * part / parts)));
    }

    /// The middle code of each run, and the run's probability.
    pub fn points(&self) -> impl Iterator<Item = (i128, f64)> + '_ {
        (0..self.runs.len()).map(|at| {
            let (first, size) = self.extent(at);
            (self.prior.code_at(first + size / 2), self.runs[at].1)
        })
    }

    /// Bayes' rule, for evidence that may change sharply at `edges`. Evidence that rules out
    /// everything shows only that the attacker's model is wrong, and is dropped.
    pub fn update(&mut self, edges: &[i128], likelihood: impl Fn(i128) -> f64) {
        edges.iter().for_each(|&edge| self.split(edge));
        let masses: Vec<_> = self.points().map(|(code, mass)| mass * likelihood(code)).collect();
        let total: f64 = masses.iter().sum();
        if total > 0.0 {
            self.runs.iter_mut().zip(masses).for_each(|(run, mass)| run.1 = mass / total);
        }
    }

    /// Evidence that has one chance if the code is from `low` to `high`, and another if not.
    pub fn observe(&mut self, (low, high): (i128, i128), [inside, outside]: [f64; 2]) {
        let likelihood = |code| if (low..=high).contains(&code) { inside } else { outside };
        self.update(&[low, high + 1], likelihood);
    }

    /// The mean and variance of the code.
    pub fn moments(&self) -> (f64, f64) {
        let runs = (0..self.runs.len()).filter(|&at| self.runs[at].1 > 0.0).map(|at| {
            let (first, size) = self.extent(at);
            let (low, high) =
                (self.prior.code_at(first) as f64, self.prior.code_at(first + size - 1) as f64);
            (self.runs[at].1, (low + high) / 2.0, (high - low) * (high - low + 2.0) / 12.0)
        });
        let mean: f64 = runs.clone().map(|(mass, middle, _)| mass * middle).sum();
        (mean, runs.map(|(mass, middle, own)| mass * (own + (middle - mean).powi(2))).sum())
    }

    /// The lowest code that has this share of the probability at or below it.
    pub fn quantile(&self, mut share: f64) -> i128 {
        for (at, &(_, mass)) in self.runs.iter().enumerate() {
            if share < mass {
                let (first, size) = self.extent(at);
                return self
                    .prior
                    .code_at(first + ((share / mass * size as f64) as i128).min(size - 1));
            }
            share -= mass;
        }
        self.prior.bounds().1
    }

    /// The code for which "at least this" has the chance nearest to a half.
    pub fn median(&self) -> i128 {
        let (mut before, last) = (0.0, self.prior.count() as i128 - 1);
        for (at, &(_, mass)) in self.runs.iter().enumerate() {
            if before + mass >= 0.5 {
                let (first, size) = self.extent(at);
                let rank = first + ((0.5 - before) / mass * size as f64).round() as i128;
                // A cut with everything on one side of it asks nothing.
                let lowest = first + i128::from(before < 1e-12);
                let highest = first + size - i128::from(before + mass > 1.0 - 1e-12);
                return self.prior.code_at(rank.max(lowest).min(highest).max(1).min(last));
            }
            before += mass;
        }
        self.prior.code_at(last)
    }

    /// The first and last code that the best guess covers, and the chance that it wins.
    pub fn best(&self) -> ((i128, i128), f64) {
        let ((low, high), below) = (self.prior.bounds(), self.cumulative());
        let reach = self.prior.reach().min(high - low);
        let windows = (0..self.runs.len()).flat_map(|at| {
            let (first, size) = self.extent(at);
            let (start, end) = (self.prior.code_at(first), self.prior.code_at(first + size - 1));
            [start, end - reach, (start + end - reach) / 2].map(|first| {
                let first = first.clamp(low, high - reach);
                let first = self.prior.code_at(self.prior.rank(first));
                let last = self.prior.code_at(self.prior.rank(first + reach + 1) - 1);
                ((first, last), below(last + 1) - below(first))
            })
        });
        windows.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(((low, low), 0.0))
    }

    pub fn guess(&self) -> Value {
        self.prior.middle(self.best().0)
    }
}
