//! Trade-off functions: how well any test can tell the replies under two secrets apart.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

/// More answers than this are composed by adding up their ε, which is looser and takes no time.
const MAX_COMPOSED: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TradeOff {
    /// No better than from so many randomised responses, each at this ε.
    Pure { answers: u64, epsilon: f64 },
    /// No better than between two standard normal distributions `mu` apart.
    Gaussian { mu: f64 },
    /// The total variation distance is at most this.
    Variation(f64),
}

impl TradeOff {
    pub fn pure(answers: u64, epsilon: f64) -> Self {
        match answers {
            0..=MAX_COMPOSED => Self::Pure { answers, epsilon },
            _ => Self::Pure { answers: 1, epsilon: epsilon * answers as f64 },
        }
    }

    /// The highest true positive rate of a test whose false positive rate is `level`.
    pub fn power(self, level: f64) -> f64 {
        match self {
            // Neyman-Pearson: take the outcomes in order of likelihood ratio.
            Self::Pure { answers, epsilon } => {
                let (mut left, mut power) = (level, 0.0);
                for (null, alternative) in outcomes(answers, epsilon) {
                    if null > left {
                        return power + alternative * (left / null);
                    }
                    (left, power) = (left - null, power + alternative);
                }
                1.0
            }
            Self::Gaussian { mu } => {
                normal(mu - SQRT_2 * erfc_inv(2.0 * level.max(f64::MIN_POSITIVE)))
            }
            Self::Variation(distance) => (level + distance).min(1.0),
        }
    }

    pub fn total_variation(self) -> f64 {
        match self {
            Self::Pure { answers, epsilon } => outcomes(answers, epsilon)
                .map(|(null, alternative)| (alternative - null).max(0.0))
                .sum(),
            Self::Gaussian { mu } => libm::erf(mu / 2.0 / SQRT_2),
            Self::Variation(distance) => distance,
        }
    }

    /// The most that any one transcript can raise a probability of `prior` to.
    pub fn posterior(self, prior: f64) -> f64 {
        match self {
            Self::Pure { answers, epsilon } => {
                let prior = prior.max(f64::MIN_POSITIVE);
                prior / (prior + (1.0 - prior) * libm::exp(-epsilon * answers as f64))
            }
            Self::Gaussian { .. } | Self::Variation(_) => 1.0,
        }
    }
}

/// For each number of responses that point to the null hypothesis, from none: its probability under
/// that and under the alternative.
fn outcomes(answers: u64, epsilon: f64) -> impl Iterator<Item = (f64, f64)> {
    let all = answers as f64;
    let all_true = -all * libm::log1p(libm::exp(-epsilon));
    (0..=answers).map(move |against| {
        let (against, towards) = (against as f64, (answers - against) as f64);
        let ways =
            libm::lgamma(all + 1.0) - libm::lgamma(against + 1.0) - libm::lgamma(towards + 1.0);
        let probability = |lies: f64| libm::exp(ways + all_true - lies * epsilon);
        (probability(towards), probability(against))
    })
}

fn normal(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}
