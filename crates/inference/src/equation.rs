/// One observed sum.
#[derive(Clone, Debug)]
pub struct Equation {
    /// Positions of unknowns, ascending, each with its coefficient.
    pub terms: Vec<(u32, i8)>,
    pub total: f64,
    /// Above zero, and in inverse proportion to the standard deviation of its noise.
    pub weight: f64,
}

impl Equation {
    pub fn sum(&self, values: &[f64]) -> f64 {
        let term = |&(at, sign): &(u32, i8)| f64::from(sign) * values[at as usize];
        let (chunks, rest) = self.terms.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for chunk in chunks {
            (0..4).for_each(|lane| sums[lane] += term(&chunk[lane]));
        }
        sums.iter().sum::<f64>() + rest.iter().map(term).sum::<f64>()
    }
}
