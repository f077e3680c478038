//! How many bits of a scalar secret the guesses show to have got out.
//!
//! The first k bits of a value say in which of 2^k equal parts of its prior it lies.

use serde::{Deserialize, Serialize};
use spillcheck_inference::clopper_pearson;
use spillcheck_protocol::{Prior, Secret, SecretKind, Support};
use spillcheck_table::Value;

const ALPHA: f64 = 0.05;

/// For each k from 1, the games in which the guess had the first k bits right.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Prefixes(Vec<u64>);

impl Prefixes {
    pub fn count(&mut self, secret: &Secret, truth: &[i128], guess: Option<&Value>) {
        let (Some(prior), [truth], Some(guess)) = (scalar(secret), truth, guess) else { return };
        let Some((guess, _)) = prior.kind.around(guess) else { return };
        let right = bits(prior, *truth).zip(bits(prior, guess)).take_while(|(a, b)| a == b);
        self.add(&Self(vec![1; right.count()]));
    }

    pub fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(sum, games)| *sum += games);
    }

    /// A lower bound, corrected for taking the best k and for `looks` chances to stop. It holds for a secret drawn from its prior.
    pub fn leaked(&self, secret: &Secret, games: u64, looks: usize) -> Option<f64> {
        let prior = scalar(secret)?;
        let each = self.0.iter().zip(1..).map(|(&right, k)| {
            let (low, _) =
                clopper_pearson(right, games, ALPHA / f64::from(width(prior)) / looks as f64);
            // 2^k, or less where the parts cannot be equal and luck would pick the largest.
            let parts = prior.count() as f64 / prior.count().div_ceil(1 << k) as f64;
            (parts * low).log2()
        });
        Some((each.fold(0.0, f64::max) * 100.0).floor() / 100.0)
    }
}

fn scalar(secret: &Secret) -> Option<&Prior> {
    secret.priors.first().filter(|_| secret.kind == SecretKind::Scalar)
}

fn width(prior: &Prior) -> u32 {
    prior.count().next_power_of_two().trailing_zeros()
}

fn bits(prior: &Prior, code: i128) -> impl Iterator<Item = bool> {
    let ((low, high), count) = (prior.bounds(), prior.count());
    let code = code.clamp(low, high);
    let mut rest = match &prior.support {
        Support::Range(..) => code.abs_diff(low),
        Support::Listed(codes) => codes.partition_point(|&other| other < code) as u128,
    };
    (0..width(prior)).map(move |_| {
        let bit = 2 * rest >= count;
        rest = 2 * rest % count;
        bit
    })
}
