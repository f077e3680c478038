//! The exact distribution of a sum of a few people's values, where those come from a short list,
//! such as prices. A smooth model of the error would miss that few lists fit one total.

use super::surroundings::Surroundings;
use crate::adaptive::model::Population;

/// It gives up on a sum with more values, or of more rows, than these.
const MAX_VALUES: usize = 20_000;
const MAX_ROWS: u32 = 12;

/// Sums in rising order, each with its probability. What is left of 1 is for values off the lists.
pub(super) struct Convolution(pub Vec<(i128, f64)>);

impl Convolution {
    /// Of the atoms' totals, each times its share. `None` unless the rows are independent, the
    /// shares are whole, and most values are on a list.
    pub fn of(around: &Surroundings, population: &Population, shares: &[f64]) -> Option<Self> {
        let (mut sums, mut rows, mut kins) = (Self(vec![(0, 1.0)]), 0, Vec::new());
        for (atom, &share) in shares.iter().enumerate().filter(|(_, share)| **share != 0.0) {
            for (member, stratum) in around.near.unknown(atom, population) {
                rows += member.rows;
                let is_plain = member.kins == member.rows && member.factor() == 1.0;
                if !is_plain
                    || share.fract() != 0.0
                    || rows > MAX_ROWS
                    || kins.contains(&member.kin)
                {
                    return None;
                }
                kins.push(member.kin);
                let stratum = &population.stratum(stratum).stratum;
                let listed = stratum.values.bins().iter().filter(|bin| bin.low == bin.high);
                let values = listed
                    .map(|bin| (bin.low * share as i128, bin.share * (1.0 - stratum.missing)));
                let values: Vec<_> =
                    values.chain([(0, stratum.missing)]).filter(|it| it.1 > 0.0).collect();
                for _ in 0..member.rows {
                    sums = sums.plus(&values)?;
                }
            }
        }
        (rows > 0 && population.rows_known).then_some(sums)
    }

    pub fn mass(&self) -> f64 {
        self.0.iter().map(|(_, chance)| chance).sum()
    }

    fn plus(&self, values: &[(i128, f64)]) -> Option<Self> {
        let pairs = values.iter().flat_map(|b| self.0.iter().map(move |a| (a.0 + b.0, a.1 * b.1)));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_by_key(|(sum, _)| *sum);
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        let sums = Self(runs.map(|run| (run[0].0, run.iter().map(|it| it.1).sum())).collect());
        (sums.0.len() <= MAX_VALUES && sums.mass() > 0.5).then_some(sums)
    }
}
