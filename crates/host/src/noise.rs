//! Noise as deployed systems add it. It guarantees nothing: fresh noise averages out over
//! repeats, and sticky noise over different splits of the same set.

use std::hash::{DefaultHasher, Hash, Hasher};

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Aggregate, Distribution, Noise, Seeding};

use crate::selection::Group;

/// A floating-point draw is trusted to one part in this many of the scale.
const FINEST: f64 = (1u64 << 30) as f64;

pub(crate) struct NoiseSource {
    key: Key,
    fresh: Rng,
    /// Nothing is secret in a simulation, so a quick hash of a group's rows will do.
    pub is_simulated: bool,
}

impl NoiseSource {
    pub fn new(key: Key) -> Self {
        Self { key, fresh: key.derive("fresh").rng(), is_simulated: false }
    }

    /// The noise on one group's aggregate, in steps of `10^-scale`.
    pub fn draw(&mut self, noise: Noise, aggregate: &Aggregate, group: &Group, scale: u16) -> i128 {
        match noise.seeding {
            Seeding::Fresh => sample(&noise, scale, &mut self.fresh),
            Seeding::Rows if self.is_simulated => {
                let mut hasher = DefaultHasher::new();
                (aggregate.function(), aggregate.reads(), aggregate.share()).hash(&mut hasher);
                let words = [hasher.finish(), group.contributors.fingerprint()];
                sample(&noise, scale, &mut self.key.absorb(&words).rng())
            }
            sticky => {
                let key = group.identity(self.key, aggregate, sticky == Seeding::Query);
                sample(&noise, scale, &mut key.rng())
            }
        }
    }
}

fn sample(noise: &Noise, scale: u16, rng: &mut Rng) -> i128 {
    let steps = noise.scale.steps(scale);
    let scaled = |standard: f64, rng: &mut Rng| {
        // A float has too few digits for a wide noise, and the true value would show in the rest.
        let dither = (steps / FINEST) as i128;
        let low_digits = if dither > 0 { rng.between(-dither, dither) } else { 0 };
        ((standard * steps).round() as i128).saturating_add(low_digits)
    };
    match noise.distribution {
        Distribution::Gaussian => scaled(rng.gaussian(), rng),
        Distribution::Laplace => scaled(rng.laplace(), rng),
        Distribution::Uniform => {
            let most = noise.scale.floor_at(0);
            rng.between(-most, most).saturating_mul(10i128.saturating_pow(scale.into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_noise_covers_the_last_digits_too() {
        for distribution in [Distribution::Gaussian, Distribution::Laplace] {
            let noise = Noise { distribution, scale: 10.into(), seeding: Seeding::Fresh };
            let (mut rng, mut seen) = (Key::from_seed(1).rng(), [0; 8]);
            (0..8000).for_each(|_| seen[sample(&noise, 17, &mut rng).rem_euclid(8) as usize] += 1);
            assert!(seen.iter().all(|times| (880..1120).contains(times)), "{seen:?}");
        }
    }
}
