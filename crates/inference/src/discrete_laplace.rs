//! The exact sampler of Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential
//! Privacy" (2020). It uses whole numbers only, so no rounding can betray the value under it.

use crate::Rng;

impl Rng {
    /// A whole number `x` with probability proportional to `exp(-|x| / scale)`, for the scale
    /// `numerator / denominator`. A numerator of 0 gives 0.
    pub fn discrete_laplace(&mut self, numerator: u128, denominator: u128) -> i128 {
        if numerator == 0 {
            return 0;
        }
        loop {
            let fraction = self.below(numerator);
            if !self.decays(fraction, numerator) {
                continue;
            }
            let mut wholes = 0;
            while self.decays(1, 1) {
                wholes += 1;
            }
            let size =
                fraction.saturating_add(numerator.saturating_mul(wholes)) / denominator.max(1);
            let size = i128::try_from(size).unwrap_or(i128::MAX);
            match self.coin() {
                true => return size,
                // Zero would otherwise come up under both signs.
                false if size > 0 => return -size,
                false => {}
            }
        }
    }

    /// True with probability `exp(-numerator / denominator)`, for a ratio of at most 1.
    fn decays(&mut self, numerator: u128, denominator: u128) -> bool {
        let mut step = 1;
        while self.below(denominator) < numerator && self.below(step) == 0 {
            step += 1;
        }
        step % 2 == 1
    }
}
