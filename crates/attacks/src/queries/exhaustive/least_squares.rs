//! Generalised least squares over all answered cells, where each person keeps one value.

use std::collections::HashMap;

use spillcheck_inference::Cholesky;

use super::subtraction::hash;

/// With more kinds of people than this, the whole system is not solved.
const MAX_CLASSES: usize = 2500;
/// Selection looks at the sums that hold its person, and at the smallest others up to so many terms.
const MAX_TERMS: usize = 100_000;
/// No answer is taken for more exact than this share of a person's variance.
const FLOOR: f64 = 1e-6;

/// One sum of people's values, which one cell or several give.
pub(super) struct Sum {
    /// Each person, and how many of their rows are in it.
    pub terms: Vec<(u32, f64)>,
    pub variance: f64,
    pub cells: Vec<u32>,
}

pub(super) struct LeastSquares {
    /// The smallest first.
    pub sums: Vec<Sum>,
    /// Of each person's value, before any answer.
    pub variances: Vec<f64>,
}

impl Sum {
    fn of(&self, values: &[f64]) -> f64 {
        self.terms.iter().map(|&(person, rows)| rows * values[person as usize]).sum()
    }
}

impl LeastSquares {
    /// For each person, the variance of the best unbiased estimate from all sums together.
    pub fn errors(&self) -> Option<Vec<f64>> {
        let mut signatures = vec![0u64; self.variances.len()];
        for (sum, at) in self.sums.iter().zip(0..) {
            for &(person, rows) in &sum.terms {
                let own = &mut signatures[person as usize];
                *own = own.wrapping_add(hash(at).wrapping_mul(rows as u64));
            }
        }
        // People who are in the same sums are one unknown, for which the first of them stands.
        let (mut places, mut firsts, mut totals) = (HashMap::new(), Vec::new(), Vec::new());
        let mut class = |(person, signature): (usize, &u64)| {
            let class = *places.entry(*signature).or_insert(totals.len());
            if class == totals.len() {
                firsts.push(person as u32);
                totals.push(0.0);
            }
            totals[class] += self.variances[person];
            class
        };
        let classes: Vec<_> = signatures.iter().enumerate().map(&mut class).collect();
        if totals.len() > MAX_CLASSES {
            return None;
        }
        let floor = FLOOR * self.variances.iter().sum::<f64>() / self.variances.len() as f64;
        let mut precision: Vec<_> = (1..=totals.len()).map(|length| vec![0.0; length]).collect();
        for sum in &self.sums {
            let own =
                sum.terms.iter().filter(|(person, _)| firsts[classes[*person as usize]] == *person);
            let own: Vec<_> = own.map(|&(person, rows)| (classes[person as usize], rows)).collect();
            // A sum that holds most classes is quicker to add as a whole vector.
            let mut whole = vec![0.0; if 4 * own.len() > totals.len() { totals.len() } else { 0 }];
            own.iter().take(whole.len()).for_each(|&(class, rows)| whole[class] = rows);
            for (done, &(class, rows)) in own.iter().enumerate() {
                let (line, by) = (&mut precision[class], rows / sum.variance.max(floor));
                match whole.is_empty() {
                    true => own[..=done].iter().for_each(|&(other, rows)| line[other] += by * rows),
                    false => {
                        line.iter_mut().zip(&whole).for_each(|(entry, rows)| *entry += by * rows)
                    }
                }
            }
        }
        let factor = Cholesky::new(totals.len(), |i, j| {
            precision[i][j] + if i == j { 1.0 / totals[i] } else { 0.0 }
        });
        let error = |(left, total): (f64, &f64)| 1.0 / (1.0 / left - 1.0 / total).max(1e-9 / total);
        let errors: Vec<_> =
            factor.inverse_diagonal().into_iter().zip(&totals).map(error).collect();
        Some(
            classes
                .iter()
                .zip(&self.variances)
                .map(|(&it, own)| errors[it] + (totals[it] - own).max(0.0))
                .collect(),
        )
    }

    /// Forward selection: weights on at most `most` sums that estimate one person's value, whose
    /// variance is `doubt`. It stops once `enough` is left.
    pub fn select(
        &self,
        person: u32,
        (doubt, enough): (f64, f64),
        most: usize,
    ) -> Vec<(&Sum, f64)> {
        let mut prior = self.variances.clone();
        prior[person as usize] = doubt;
        let rows = |sum: &Sum| {
            sum.terms.binary_search_by_key(&person, |it| it.0).map_or(0.0, |at| sum.terms[at].1)
        };
        let (own, others): (Vec<_>, Vec<_>) = self.sums.iter().partition(|it| rows(it) > 0.0);
        let mut terms = 0;
        let has_room = |it: &&Sum| {
            terms += it.terms.len();
            terms <= MAX_TERMS
        };
        let sums: Vec<_> = own.into_iter().chain(others.into_iter().take_while(has_room)).collect();
        let spread = |sum: &Sum| {
            let mut covariances = vec![0.0; prior.len()];
            sum.terms
                .iter()
                .for_each(|&(at, rows)| covariances[at as usize] = rows * prior[at as usize]);
            covariances
        };
        let noise = |sum: &Sum| sum.variance.max(FLOOR * FLOOR.sqrt() * doubt);
        let own = |sum: &Sum| {
            sum.terms.iter().map(|&(at, rows)| rows * rows * prior[at as usize]).sum::<f64>()
                + noise(sum)
        };
        // Of each sum, given those that are chosen: its covariance with the value, and its variance.
        let mut left: Vec<_> = sums.iter().map(|sum| (rows(sum) * doubt, own(sum))).collect();
        let (mut chosen, mut directions, mut unexplained) =
            (Vec::new(), Vec::<Vec<f64>>::new(), doubt);
        while chosen.len() < most && unexplained > enough {
            let gain = |&at: &usize| left[at].0 * left[at].0 / left[at].1.max(noise(sums[at]));
            let open = (0..left.len()).filter(|at| !chosen.contains(at));
            let Some(best) = open
                .max_by(|a, b| gain(a).total_cmp(&gain(b)))
                .filter(|it| gain(it) > 1e-3 * unexplained)
            else {
                break;
            };
            let (sum, size) = (sums[best], left[best].1.max(noise(sums[best])).sqrt());
            let mut direction = spread(sum);
            for earlier in &directions {
                let by = sum.of(earlier);
                direction.iter_mut().zip(earlier).for_each(|(it, other)| *it -= by * other);
            }
            direction.iter_mut().for_each(|it| *it /= size);
            let explained = direction[person as usize];
            for (sum, (covariance, variance)) in sums.iter().zip(&mut left) {
                let by = sum.of(&direction);
                (*covariance, *variance) = (*covariance - by * explained, *variance - by * by);
            }
            unexplained -= explained * explained;
            chosen.push(best);
            directions.push(direction);
        }
        let chosen: Vec<_> = chosen.into_iter().map(|at| sums[at]).collect();
        let spreads: Vec<_> = chosen.iter().map(|it| spread(it)).collect();
        let factor = Cholesky::new(chosen.len(), |i, j| {
            chosen[i].of(&spreads[j]) + if i == j { noise(chosen[i]) } else { 0.0 }
        });
        let weights =
            factor.inverse_times(&Vec::from_iter(chosen.iter().map(|it| rows(it) * doubt)));
        chosen.into_iter().zip(weights).collect()
    }
}
