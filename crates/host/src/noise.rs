//! Noise as deployed systems add it. It guarantees nothing: fresh noise averages out over
//! repeats, and sticky noise over different splits of the same set.

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Aggregate, Distribution, Noise, Predicate, Seeding};

use crate::selection::Group;

pub(crate) struct Noiser {
    noise: Noise,
    key: Key,
    fresh: Rng,
}

impl Noiser {
    pub fn new(noise: Noise, key: Key) -> Self {
        Self { noise, key, fresh: key.derive("fresh").rng() }
    }

    /// The noise on one group's aggregate, in steps of `10^-scale`.
    pub fn draw(&mut self, aggregate: &Aggregate, group: &Group, scale: u16) -> i128 {
        // A count is the same aggregate whether or not it names a column.
        let sticky = || match aggregate {
            Aggregate::Count(_) => self.key.derive("count"),
            Aggregate::Sum(column) => self.key.derive("sum").derive(column),
            Aggregate::Mean(column) => self.key.derive("mean").derive(column),
        };
        let key = match self.noise.seeding {
            Seeding::Fresh => return sample(&self.noise, scale, &mut self.fresh),
            Seeding::Query => absorb(sticky(), &group.predicate),
            Seeding::Rows => sticky().absorb(group.contributors.words()),
        };
        sample(&self.noise, scale, &mut key.rng())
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

fn absorb(key: Key, predicate: &Predicate) -> Key {
    let (label, parts) = match predicate {
        Predicate::All(parts) => ("all", parts),
        Predicate::Any(parts) => ("any", parts),
        Predicate::Is(column, condition) => {
            let ends = condition.ranges().iter().flat_map(|&(low, high)| [low, high]);
            let words = ends.flat_map(|end| [(end >> 64) as u64, end as u64]);
            let words: Vec<_> = words.chain([condition.matches(None).into()]).collect();
            return key.derive("is").derive(column).absorb(&words);
        }
    };
    parts.iter().fold(key.derive(label).numbered(parts.len() as u64), absorb)
}
