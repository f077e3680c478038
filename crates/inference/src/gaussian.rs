/// A factored covariance matrix, for conditioning one Gaussian on others.
///
/// An observation that earlier ones already determine is ignored, so the matrix may be singular.
#[derive(Clone, Debug, Default)]
pub struct Cholesky {
    rows: Vec<Vec<f64>>,
}

/// An observation whose own share of its variance is below this adds only rounding error.
const NEGLIGIBLE: f64 = 1e-12;

impl Cholesky {
    /// Factors the `size` by `size` matrix whose entry `(i, j)`, for `j <= i`, is `entry(i, j)`.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut factor = Self::default();
        for i in 0..size {
            let covariances: Vec<_> = (0..i).map(|j| entry(i, j)).collect();
            factor.push(&covariances, entry(i, i));
        }
        factor
    }

    /// Adds an observation, given its covariance with each earlier one and its own variance.
    pub fn push(&mut self, covariances: &[f64], variance: f64) {
        let mut row = self.whiten(covariances);
        let own = variance - dot(&row, &row);
        row.push(if own > NEGLIGIBLE * variance { own.sqrt() } else { 0.0 });
        self.rows.push(row);
    }

    /// `L⁻¹ vector`: the observations, made independent with variance 1.
    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        let mut white = Vec::with_capacity(vector.len() + 1);
        for (row, entry) in self.rows.iter().zip(vector) {
            let own = row[white.len()];
            white.push(if own > 0.0 { (entry - dot(row, &white)) / own } else { 0.0 });
        }
        white
    }

    /// The inverse of the factored matrix, times `vector`.
    pub fn inverse_times(&self, vector: &[f64]) -> Vec<f64> {
        let mut result = self.whiten(vector);
        for (at, row) in self.rows.iter().enumerate().rev() {
            let value = if row[at] > 0.0 { result[at] / row[at] } else { 0.0 };
            result[..at].iter_mut().zip(row).for_each(|(entry, by)| *entry -= value * by);
            result[at] = value;
        }
        result
    }

    /// For an unknown with these `covariances`, and observations that exceed their means by
    /// `surprises`: how far its mean moves, and how much its variance falls.
    pub fn condition(&self, covariances: &[f64], surprises: &[f64]) -> (f64, f64) {
        let white = self.whiten(covariances);
        (dot(&white, &self.whiten(surprises)), dot(&white, &white))
    }
}

/// Four running sums, in a fixed order, so that it vectorises and every machine agrees.
fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    let (left, left_rest) = left[..length].as_chunks::<4>();
    let (right, right_rest) = right[..length].as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in left.iter().zip(right) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_of_two_moves_each_half_way_and_a_repeat_adds_nothing() {
        let (shift, explained) = Cholesky::new(2, |_, _| 2.0).condition(&[1.0, 1.0], &[6.0, 6.0]);
        assert!((shift - 3.0).abs() < 1e-9 && (explained - 0.5).abs() < 1e-9);
    }
}
