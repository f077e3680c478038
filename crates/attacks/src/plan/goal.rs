use spillcheck_protocol::{Prior, Secret, Support};
use spillcheck_table::RowSet;

/// One cell of the secret: one target's value under one prior.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    /// The position of `prior` in the secret.
    pub prior_index: usize,
    pub prior: &'a Prior,
    pub rows: &'a RowSet,
}

impl<'a> Goal<'a> {
    /// Each cell of `secret`, in the order of a guess.
    pub fn all(secret: &'a Secret, targets: &'a [RowSet]) -> Vec<Self> {
        let cells = |rows| {
            let priors = secret.priors.iter().enumerate();
            priors.map(move |(prior_index, prior)| Self { prior_index, prior, rows })
        };
        targets.iter().flat_map(cells).collect()
    }

    /// How many times the code is in the target's total. A listed value stands in each row.
    pub fn copies(&self) -> usize {
        if matches!(self.prior.support, Support::Listed(_)) { self.rows.len() } else { 1 }
    }

    /// How many rows the code is spread over.
    pub fn parts(&self) -> usize {
        self.prior.parts(self.rows.len())
    }
}
