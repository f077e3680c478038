//! The best estimate of every unknown, where the constraints leave more than one value.

use super::ConstraintSystem;
use crate::{Decoder, Equation, Unknown};

/// How often inequalities that the fit breaks are taken in.
const ROUNDS: usize = 8;

impl ConstraintSystem {
    /// The values, within both `priors` and what the system proves, that best fit `measurements`.
    /// `noise` is as for [`Decoder::decode`]. An inequality joins the measurements once the fit is
    /// on its wrong side.
    pub fn fit(
        &self,
        decoder: Decoder,
        mut priors: Vec<Unknown>,
        mut measurements: Vec<Equation>,
        noise: f64,
    ) -> Vec<f64> {
        for (prior, bounds) in priors.iter_mut().zip(self.unknowns()) {
            let (low, high) = bounds.to_f64();
            (prior.low, prior.high) = (prior.low.clamp(low, high), prior.high.clamp(low, high));
        }
        let measured =
            |terms: &[(u32, i8)], total| Equation { terms: terms.into(), total, weight: 1.0 };
        measurements.extend(self.closed_sums().map(|(terms, sum)| measured(terms, sum.to_f64().0)));
        let mut waiting = self.sums();
        waiting.retain(|(_, bounds)| bounds.point().is_none() && !bounds.is_empty());
        let mut values = Vec::new();
        for _ in 0..ROUNDS {
            values = decoder.decode(&priors, &measurements, noise);
            let before = measurements.len();
            waiting.retain(|(terms, bounds)| {
                let (sum, (low, high)) = (measured(terms, 0.0).sum(&values), bounds.to_f64());
                let is_met = (sum.clamp(low, high) - sum).abs() < 0.25;
                measurements.extend((!is_met).then(|| measured(terms, sum.clamp(low, high))));
                is_met
            });
            if measurements.len() == before {
                break;
            }
        }
        values
    }
}
