use crate::{Cholesky, Span};

/// How well independent noisy sums of unknowns can estimate other sums.
pub struct Precision {
    span: Span,
    information: Cholesky,
}

impl Precision {
    /// Each observation is a vector of coefficients over `width` unknowns, and its variance.
    pub fn new(width: usize, observations: &[(&[i8], f64)]) -> Self {
        let variances = observations.iter().map(|(_, variance)| *variance);
        // An exact observation counts as one far better than any other.
        let floor = variances.filter(|variance| *variance > 0.0).fold(f64::MAX, f64::min) * 1e-8;
        let (mut span, mut information) = (Span::default(), vec![vec![0.0; width]; width]);
        for (vector, variance) in observations {
            span.insert(vector);
            let weight = 1.0 / variance.max(floor);
            for at in (0..width).filter(|&at| vector[at] != 0) {
                let entries = information[at][..=at].iter_mut().zip(*vector);
                entries.for_each(|(entry, &by)| {
                    *entry += weight * f64::from(vector[at]) * f64::from(by)
                });
            }
        }
        Self { span, information: Cholesky::new(width, |i, j| information[i][j]) }
    }

    /// The variance of the best linear unbiased estimate of `goal`, if there is such an estimate.
    pub fn variance(&self, goal: &[i8]) -> Option<f64> {
        let floats: Vec<_> = goal.iter().map(|&entry| f64::from(entry)).collect();
        self.span.contains(goal).then(|| self.information.condition(&floats, &floats).1)
    }
}

/// The variance of discrete Laplace noise for this ε over sensitivity.
pub fn discrete_laplace_variance(rate: f64) -> f64 {
    2.0 * libm::exp(-rate) / (libm::expm1(-rate) * libm::expm1(-rate))
}
