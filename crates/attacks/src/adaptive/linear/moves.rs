//! A Gaussian belief about the atoms' totals, and a local search for the set to measure next.

use super::surroundings::Surroundings;
use crate::adaptive::model::{AtomSet, Population, atoms_in, bit};

/// A total with less than this share of its first variance is taken as known.
const KNOWN: f64 = 1e-10;

#[derive(Clone)]
pub(super) struct Gaussian {
    /// Of the atoms' totals, the secret included.
    covariance: Vec<Vec<f64>>,
    /// Of each with the secret.
    pub with_secret: Vec<f64>,
    pub variance: f64,
    /// Each atom's rows, and its variance before anything was measured.
    sizes: Vec<(usize, f64)>,
}

/// A set, with the sums that its worth follows from.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub set: AtomSet,
    pub rows: usize,
    first_variance: f64,
    variance: f64,
    with_secret: f64,
}

/// The variance of a measurement, by a set's rows and its first variance.
pub(super) type Noise<'a> = &'a dyn Fn(usize, f64) -> f64;

impl Choice {
    /// By how much measuring it lowers the secret's variance. The simpler of equals is a little better.
    pub fn gain(&self, noise: Noise) -> f64 {
        if self.variance <= KNOWN * self.first_variance {
            return 0.0;
        }
        let gain = self.with_secret * self.with_secret
            / (self.variance + noise(self.rows, self.first_variance));
        gain * (1.0 - 1e-9 * f64::from(self.set.count_ones()))
    }

    pub fn noise(&self, noise: Noise) -> f64 {
        noise(self.rows, self.first_variance)
    }
}

impl Gaussian {
    pub fn new(around: &Surroundings, population: &Population) -> Self {
        let (near, variance) = (&around.near, population.prior.moments().1);
        let (mut covariance, mut with_secret) =
            (around.covariance.clone(), vec![0.0; near.atoms.len()]);
        with_secret[near.target] = near.copies as f64 * variance;
        covariance[near.target][near.target] += near.copies as f64 * with_secret[near.target];
        let sizes = (0..near.atoms.len())
            .map(|atom| (near.rows(bit(atom)), covariance[atom][atom]))
            .collect();
        Self { covariance, with_secret, variance, sizes }
    }

    /// Each atom's covariance with the total of `set`.
    fn spread(&self, set: AtomSet) -> Vec<f64> {
        let mut spread = vec![0.0; self.sizes.len()];
        for atom in atoms_in(set) {
            spread.iter_mut().zip(&self.covariance[atom]).for_each(|(sum, own)| *sum += own);
        }
        spread
    }

    pub fn choice(&self, set: AtomSet) -> Choice {
        let sum = |of: &dyn Fn(usize) -> f64| atoms_in(set).map(of).sum();
        Choice {
            set,
            rows: atoms_in(set).map(|atom| self.sizes[atom].0).sum(),
            first_variance: sum(&|atom| self.sizes[atom].1),
            variance: sum(&|a| atoms_in(set).map(|b| self.covariance[a][b]).sum()),
            with_secret: sum(&|atom| self.with_secret[atom]),
        }
    }

    /// Conditions on a measurement of `set` with this variance.
    pub fn observe(&mut self, set: AtomSet, noise: f64) {
        let (choice, spread) = (self.choice(set), self.spread(set));
        if choice.variance <= KNOWN * choice.first_variance {
            return;
        }
        let total = choice.variance + noise;
        for (atom, line) in self.covariance.iter_mut().enumerate() {
            let share = spread[atom] / total;
            line.iter_mut().zip(&spread).for_each(|(own, by)| *own -= share * by);
            self.with_secret[atom] -= share * choice.with_secret;
        }
        self.variance = (self.variance - choice.with_secret * choice.with_secret / total).max(0.0);
    }

    /// Hill climbing from `start`, adding or removing one of `units` at a time, among sets of at
    /// least `least` rows. Every set that it looks at goes into `seen`, with its gain.
    pub fn climb(
        &self,
        start: AtomSet,
        units: &[Choice],
        least: usize,
        noise: Noise,
        seen: &mut Vec<(f64, AtomSet)>,
    ) {
        let (mut here, mut spread) = (self.choice(start), self.spread(start));
        let worth = |choice: &Choice| if choice.rows < least { 0.0 } else { choice.gain(noise) };
        seen.push((worth(&here), start));
        for _ in 0..2 * units.len() {
            let mut best = (worth(&here) * (1.0 + 1e-12), None);
            for unit in units {
                let is_inside = here.set & unit.set != 0;
                let sign = if is_inside { -1.0 } else { 1.0 };
                let crossed: f64 = atoms_in(unit.set).map(|atom| spread[atom]).sum();
                let next = Choice {
                    set: here.set ^ unit.set,
                    rows: if is_inside { here.rows - unit.rows } else { here.rows + unit.rows },
                    first_variance: (here.first_variance + sign * unit.first_variance).max(0.0),
                    variance: here.variance + 2.0 * sign * crossed + unit.variance,
                    with_secret: here.with_secret + sign * unit.with_secret,
                };
                let gain = worth(&next);
                seen.extend((gain > 0.0).then_some((gain, next.set)));
                if gain > best.0 {
                    best = (gain, Some(next.set));
                }
            }
            let Some(next) = best.1 else { return };
            (here, spread) = (self.choice(next), self.spread(next));
        }
    }
}
