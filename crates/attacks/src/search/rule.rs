//! From answers to a guess: what a probe reads, and what each reading counts for.

use serde::{Deserialize, Serialize};
use spillcheck_protocol::{Observation, Prior};

/// What one probe saw in one game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    /// The weighted sum of its answers, if it got them all.
    pub value: Option<f64>,
    /// A bit for each of its queries that was denied or answered 0.
    pub silent: usize,
}

impl Reading {
    /// The mean answer to each of `queries` queries that were asked in rounds.
    pub fn means(replies: impl Iterator<Item = Observation>, queries: usize) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); queries];
        for (reply, query) in replies.zip((0..queries).cycle()) {
            if let Some(number) = reply.number() {
                sums[query] = (sums[query].0 + number.to_f64(), sums[query].1 + 1.0);
            }
        }
        sums.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect()
    }

    pub fn of(weights: &[(usize, f64)], means: &[Option<f64>]) -> Self {
        let mean = |query: usize| means.get(query).copied().flatten();
        let is_silent = |&bit: &usize| mean(weights[bit].0).is_none_or(|mean| mean == 0.0);
        Self {
            value: weights.iter().map(|&(query, weight)| Some(weight * mean(query)?)).sum(),
            silent: (0..weights.len().min(8)).filter(is_silent).map(|bit| 1 << bit).sum(),
        }
    }
}

/// What one probe's reading counts for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum RuleTerm {
    /// Log-odds for the higher of two values: `scores[i]` for a reading with `i` of the `cuts`
    /// below it, or `silent[bits]` where some of its queries were denied or answered 0.
    Vote { cuts: Vec<f64>, scores: Vec<f64>, silent: Vec<f64> },
    /// An estimate of the secret's code, and how much it is trusted.
    Estimate { slope: f64, offset: f64, trust: f64 },
}

impl RuleTerm {
    pub fn vote(&self, reading: Reading) -> f64 {
        let Self::Vote { cuts, scores, silent } = self else { return 0.0 };
        let score = match bin(cuts, reading) {
            Bin::Silent(bits) => silent.get(bits),
            Bin::Answered(bin) => scores.get(bin),
        };
        score.copied().unwrap_or(0.0)
    }
}

/// Where a vote looks a reading up.
pub(super) enum Bin {
    Silent(usize),
    Answered(usize),
}

pub(super) fn bin(cuts: &[f64], reading: Reading) -> Bin {
    match reading.value.filter(|_| reading.silent == 0) {
        Some(value) => Bin::Answered(cuts.partition_point(|&cut| cut < value)),
        None => Bin::Silent(reading.silent),
    }
}

/// One term for each probe.
pub(super) type Fit = Vec<RuleTerm>;

/// The code that the terms point to, if any of them has something to say.
pub(super) fn conclude<'a>(
    terms: impl Iterator<Item = (&'a RuleTerm, Reading)>,
    prior: &Prior,
) -> Option<f64> {
    let (mut votes, mut sum, mut total_trust) = (None, 0.0, 0.0);
    for (term, reading) in terms {
        match (term, reading.value) {
            (RuleTerm::Vote { .. }, _) => *votes.get_or_insert(0.0) += term.vote(reading),
            (RuleTerm::Estimate { slope, offset, trust }, Some(value)) => {
                (sum, total_trust) = (sum + trust * (slope * value + offset), total_trust + trust);
            }
            (RuleTerm::Estimate { .. }, None) => {}
        }
    }
    let (low, high) = prior.bounds();
    let voted = votes.map(|votes| if votes > 0.0 { high } else { low } as f64);
    voted.or((total_trust > 0.0).then(|| sum / total_trust))
}
