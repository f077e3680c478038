//! What order statistics and spreads say for certain: how many of some rows lie on one side of a value.

use spillcheck_inference::Bounds;
use spillcheck_protocol::{Aggregate, Distortion, MEAN_PLACES, Observation};
use spillcheck_table::RowSet;

/// At least `count` of `rows` have a code within `codes`, which is open on one side.
pub(crate) struct RankFact {
    pub rows: RowSet,
    pub codes: Bounds,
    pub count: usize,
}

/// An answer about a numeric column of `scale`, over `rows`.
pub(crate) struct Statistic<'a> {
    pub aggregate: &'a Aggregate,
    pub rows: &'a RowSet,
    pub observation: Observation,
    pub distortion: Distortion,
    pub scale: u16,
}

impl Statistic<'_> {
    /// `total` gives what is known of the sum of the same rows, which a spread needs.
    pub fn facts(&self, total: impl FnOnce() -> Bounds) -> Vec<RankFact> {
        let size = self.rows.len();
        let sides = match self.aggregate.spread().filter(|_| size > 1) {
            Some(power) => {
                let Bounds { low, high } = self
                    .reach(power)
                    .map_or(Bounds::ANY, |reach| total().widened(reach).divided(size as i128));
                vec![(Bounds { low, high: None }, size), (Bounds { low: None, high }, size)]
            }
            None => self.observation.ranks(self.aggregate, size, self.distortion, self.scale),
        };
        let sides = sides.into_iter().filter(|(codes, _)| *codes != Bounds::ANY);
        sides.map(|(codes, count)| RankFact { rows: self.rows.clone(), codes, count }).collect()
    }

    /// Samuelson's inequality: no value is further from the mean of n than (n - 1) / √n standard
    /// deviations. This is n times that, with room for rounding.
    fn reach(&self, power: u16) -> Option<i128> {
        let fine = self.observation.fine(self.distortion, power * self.scale).high?;
        let spread = (fine.max(0) as f64 + 0.5) / libm::exp10(MEAN_PLACES.into());
        let size = self.rows.len() as f64;
        let reach = libm::pow(spread, 1.0 / f64::from(power)) * (size - 1.0) * size.sqrt();
        Some((reach * (1.0 + 1e-9)) as i128)
    }
}

impl RankFact {
    /// How many of its rows have a code of `cut` or more.
    pub fn reaching(&self, cut: i128) -> Bounds {
        let (size, count) = (self.rows.len() as i128, self.count as i128);
        match (self.codes.low, self.codes.high) {
            (Some(low), _) if low >= cut => Bounds::at_least(count),
            (_, Some(high)) if high < cut => Bounds { low: None, high: Some(size - count) },
            _ => Bounds::ANY,
        }
    }

    /// The cut that it says most about.
    pub fn cut(&self) -> Option<i128> {
        self.codes.low.or(self.codes.high.map(|high| high.saturating_add(1)))
    }
}
