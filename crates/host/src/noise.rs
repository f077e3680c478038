//! Noise as deployed systems add it. It guarantees nothing: fresh noise averages out over
//! repeats, and sticky noise over different splits of the same set.

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Aggregate, Distribution, Noise, Seeding};

use crate::selection::Group;

pub(crate) struct NoiseSource {
    noise: Noise,
    key: Key,
    fresh: Rng,
}

impl NoiseSource {
    pub fn new(noise: Noise, key: Key) -> Self {
        Self { noise, key, fresh: key.derive("fresh").rng() }
    }

    /// The noise on one group's aggregate, in steps of `10^-scale`.
    pub fn draw(&mut self, aggregate: &Aggregate, group: &Group, scale: u16) -> i128 {
        match self.noise.seeding {
            Seeding::Fresh => sample(&self.noise, scale, &mut self.fresh),
            sticky => {
                let key = group.identity(self.key, aggregate, sticky == Seeding::Query);
                sample(&self.noise, scale, &mut key.rng())
            }
        }
    }
}

fn sample(noise: &Noise, scale: u16, rng: &mut Rng) -> i128 {
    let scaled = |standard: f64| (standard * noise.scale.steps(scale)).round() as i128;
    match noise.distribution {
        Distribution::Gaussian => scaled(rng.gaussian()),
        Distribution::Laplace => scaled(rng.laplace()),
        Distribution::Uniform => {
            let most = noise.scale.floor_at(0);
            rng.between(-most, most).saturating_mul(10i128.saturating_pow(scale.into()))
        }
    }
}
