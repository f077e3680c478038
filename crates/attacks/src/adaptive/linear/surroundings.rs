//! The joint distribution of a neighbourhood's totals.

use std::sync::OnceLock;

use spillcheck_inference::Key;

use crate::adaptive::model::{AtomSet, Neighbourhood, Population, atoms_in, bit};

/// How many draws stand for a distribution.
pub(super) const DRAWS: usize = 1024;
/// The total of more rows than this is taken to be Gaussian.
const MANY_ROWS: u32 = 24;

/// Of each atom's total of unknown values, the secret aside.
pub(super) struct Surroundings {
    pub near: Neighbourhood,
    pub means: Vec<f64>,
    pub covariance: Vec<Vec<f64>>,
    draws: Vec<OnceLock<Vec<f64>>>,
}

impl Surroundings {
    pub fn new(near: Neighbourhood, population: &Population) -> Self {
        let atoms = || 0..near.atoms.len();
        let line = |a| atoms().map(|b| near.covariance((a, b), population)).collect();
        Self {
            means: atoms().map(|atom| near.mean(atom, population)).collect(),
            covariance: atoms().map(line).collect(),
            draws: atoms().map(|_| OnceLock::new()).collect(),
            near,
        }
    }

    /// How many times the secret is in the total of `set`.
    pub fn copies(&self, set: AtomSet) -> f64 {
        if set & bit(self.near.target) == 0 { 0.0 } else { self.near.copies as f64 }
    }

    /// The mean and variance of the total of `set`, the secret included.
    pub fn moments(&self, set: AtomSet, population: &Population) -> (f64, f64) {
        let ((mean, variance), copies) = (population.prior.moments(), self.copies(set));
        let line = |a: usize| atoms_in(set).map(|b| self.covariance[a][b]).sum::<f64>();
        (
            copies * mean + atoms_in(set).map(|atom| self.means[atom]).sum::<f64>(),
            copies * copies * variance + atoms_in(set).map(line).sum::<f64>(),
        )
    }

    /// Draws of an atom's total. Those of two atoms agree on the people whom they share.
    pub fn draws(&self, atom: usize, population: &Population) -> &[f64] {
        self.draws[atom].get_or_init(|| {
            let (root, mut totals) = (Key::from_seed(0), vec![0.0; DRAWS]);
            let mut own = root.derive("atom").numbered(atom as u64).rng();
            for (member, stratum) in self.near.unknown(atom, population) {
                let (model, rows) = (population.stratum(stratum), f64::from(member.rows));
                let holds = |earlier: &Vec<_>| {
                    earlier
                        .iter()
                        .any(|it: &crate::adaptive::model::Member| it.cohort == member.cohort)
                };
                let is_first = !self.near.atoms[..atom].iter().any(holds);
                let mut person = root.derive("cohort").numbered(member.cohort.into()).rng();
                // Where the background is unsure of a stratum's mean, so is every total of its rows.
                let mut drift = root.derive("stratum").numbered(stratum as u64).rng();
                let error = (model.variance * population.mean_error).sqrt();
                let is_unsure = population.mean_error >= 1.0 && stratum != population.planted();
                for total in &mut totals {
                    *total += if is_unsure { rows * error * drift.gaussian() } else { 0.0 };
                    if member.rows > MANY_ROWS {
                        let of_size =
                            if population.rows_known { 0.0 } else { model.mean * model.mean };
                        let each = model.variance
                            + model.shared * (rows / f64::from(member.people) - 1.0)
                            + of_size;
                        *total += rows * model.mean + (rows * each).sqrt() * own.gaussian();
                        continue;
                    }
                    let tries = if population.rows_known { 1 } else { 3 };
                    for _ in 0..member.rows * tries {
                        let value = model.draw(is_first, &mut person, &mut own).unwrap_or(0);
                        *total += if tries == 1 || own.index(3) == 0 { value as f64 } else { 0.0 };
                    }
                }
            }
            totals
        })
    }
}
