use spillcheck_protocol::{GameSpec, Prior};
use spillcheck_table::RowSet;

/// One cell of the secret: one target's value under one prior.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    /// The position of `prior` in the secret.
    pub prior_index: usize,
    pub prior: &'a Prior,
    pub rows: &'a RowSet,
    /// Whether the code is the total of those rows, and does not stand in each.
    is_total: bool,
}

impl<'a> Goal<'a> {
    /// Each cell of the secret, in the order of a guess.
    pub fn all(spec: &'a GameSpec, targets: &'a [RowSet]) -> Vec<Self> {
        let cells = |rows| {
            let priors = spec.secret.priors.iter().enumerate();
            priors.map(move |(prior_index, prior)| Self {
                prior_index,
                prior,
                rows,
                is_total: prior.is_total(spec.has_periods()),
            })
        };
        targets.iter().flat_map(cells).collect()
    }

    /// How many times the code is in the target's total.
    pub fn copies(&self) -> usize {
        if self.is_total { 1 } else { self.rows.len() }
    }

    /// How many rows the code is spread over.
    pub fn parts(&self) -> usize {
        if self.is_total { self.rows.len().max(1) } else { 1 }
    }
}
