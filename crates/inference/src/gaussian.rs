use multiversion::multiversion;

/// A factored covariance matrix, for conditioning one Gaussian on others.
///
/// An observation that earlier ones already determine is ignored, so the matrix may be singular.
#[derive(Clone, Debug, Default)]
pub struct Cholesky {
    rows: Vec<Vec<f64>>,
}

/// An observation whose own share of its variance is below this adds only rounding error.
const NEGLIGIBLE: f64 = 1e-12;
/// So many rows are factored together, so that each earlier row is read once for them all.
const BLOCK: usize = 32;
/// So many chunks of four earlier rows stay in the nearest cache while a block is run past them.
const STRETCH: usize = 128;

impl Cholesky {
    /// Factors the `size` by `size` matrix whose entry `(i, j)`, for `j <= i`, is `entry(i, j)`.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut factor = Self::default();
        while factor.rows.len() < size {
            let (done, end) = (factor.rows.len(), size.min(factor.rows.len() + BLOCK));
            let mut block: Vec<Vec<_>> =
                (done..end).map(|i| (0..=i).map(|j| entry(i, j)).collect()).collect();
            let known =
                if block.len() == BLOCK { whiten_block(&factor.corner(0), &mut block) } else { 0 };
            block.into_iter().for_each(|row| factor.finish(row, known));
        }
        factor
    }

    /// Adds an observation, given its covariance with each earlier one and its own variance.
    pub fn push(&mut self, covariances: &[f64], variance: f64) {
        let earlier = &covariances[..covariances.len().min(self.rows.len())];
        self.finish([earlier, &[variance]].concat(), 0);
    }

    /// Adds a row that ends in its variance, and whose first `known` entries are whitened.
    fn finish(&mut self, mut row: Vec<f64>, known: usize) {
        let last = row.len() - 1;
        for (at, earlier) in self.rows.iter().enumerate().take(last).skip(known) {
            row[at] = divided(row[at] - dot(earlier, &row[..at]), earlier[at]);
        }
        let own = row[last] - dot(&row[..last], &row[..last]);
        row[last] = if own > NEGLIGIBLE * row[last] { own.sqrt() } else { 0.0 };
        self.rows.push(row);
    }

    /// `L⁻¹ vector`: the observations, made independent with variance 1.
    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        let mut white = Vec::with_capacity(vector.len() + 1);
        for (row, entry) in self.rows.iter().zip(vector) {
            let own = row[white.len()];
            white.push(divided(entry - dot(row, &white), own));
        }
        white
    }

    /// The factor without its first rows and columns.
    fn corner(&self, first: usize) -> Vec<&[f64]> {
        self.rows[first..].iter().map(|row| &row[first..]).collect()
    }

    /// The diagonal of the inverse of the factored matrix.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        // A whitened unit vector is 0 up to its own place.
        let block = |first: usize| {
            let rows = self.corner(first);
            let unit = |own: usize| Vec::from_iter((0..rows.len()).map(|at| f64::from(at == own)));
            let mut units: Vec<_> = (0..BLOCK).map(unit).collect();
            let known = whiten_block(&rows, &mut units);
            units.into_iter().take(rows.len()).map(move |mut white| {
                for (at, row) in rows.iter().enumerate().skip(known) {
                    white[at] = divided(white[at] - dot(row, &white[..at]), row[at]);
                }
                dot(&white, &white)
            })
        };
        (0..self.rows.len()).step_by(BLOCK).flat_map(block).collect()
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

fn divided(amount: f64, own: f64) -> f64 {
    if own > 0.0 { amount / own } else { 0.0 }
}

/// Whitens each of `block` against `rows`, with the very sums of `dot`. Returns their number. Four
/// rows in turn have the same whole chunks, so they are taken together.
#[multiversion(targets("x86_64+avx2"))]
fn whiten_block(rows: &[&[f64]], block: &mut [Vec<f64>]) -> usize {
    let (groups, left_over) = rows.as_chunks::<4>();
    for (chunks, group) in groups.iter().enumerate() {
        let mut sums = [[[0.0; 4]; 4]; BLOCK];
        for start in (0..chunks).step_by(STRETCH) {
            let length = STRETCH.min(chunks - start);
            let earlier = group.each_ref().map(|it| &it.as_chunks::<4>().0[start..][..length]);
            for (pair, kept) in block.as_chunks::<2>().0.iter().zip(sums.as_chunks_mut::<2>().0) {
                let pair = pair.each_ref().map(|it| &it.as_chunks::<4>().0[start..][..length]);
                let mut running = *kept;
                for place in 0..length {
                    for (sums, own) in running.iter_mut().zip(pair) {
                        for (sum, row) in sums.iter_mut().zip(earlier) {
                            *sum = std::array::from_fn(|lane| {
                                sum[lane] + row[place][lane] * own[place][lane]
                            });
                        }
                    }
                }
                *kept = running;
            }
        }
        let first = 4 * chunks;
        for (own, sums) in block.iter_mut().zip(sums) {
            for ((row, sum), at) in group.iter().zip(sums).zip(first..) {
                let tail =
                    row[first..at].iter().zip(&own[first..]).map(|(a, b)| a * b).sum::<f64>();
                own[at] = divided(own[at] - (sum.iter().sum::<f64>() + tail), row[at]);
            }
        }
    }
    rows.len() - left_over.len()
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
    fn blocks_give_the_very_factor_that_single_rows_do() {
        let entry = |i: usize, j: usize| 1.0 / (1 + i - j) as f64;
        let mut single = Cholesky::default();
        (0..601).for_each(|i| single.push(&Vec::from_iter((0..i).map(|j| entry(i, j))), 1.0));
        assert_eq!(Cholesky::new(601, entry).rows, single.rows);
    }

    #[test]
    fn the_inverse_diagonal_is_that_of_whole_solutions() {
        let factor = Cholesky::new(71, |i, j| 1.0 / (1 + i - j) as f64);
        let diagonal = factor.inverse_diagonal();
        assert_eq!(diagonal.len(), 71);
        for (own, entry) in diagonal.into_iter().enumerate() {
            let unit = Vec::from_iter((0..71).map(|at| f64::from(at == own)));
            assert!((factor.inverse_times(&unit)[own] - entry).abs() < 1e-9);
        }
    }

    #[test]
    fn a_sum_of_two_moves_each_half_way_and_a_repeat_adds_nothing() {
        let (shift, explained) = Cholesky::new(2, |_, _| 2.0).condition(&[1.0, 1.0], &[6.0, 6.0]);
        assert!((shift - 3.0).abs() < 1e-9 && (explained - 0.5).abs() < 1e-9);
    }
}
