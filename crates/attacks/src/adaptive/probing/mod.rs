//! Greedy Bayesian experimental design. Each query is the one whose whole reply (value, threshold,
//! withheld cells or refusal) has the most mutual information with the secret. It looks two steps
//! ahead, to a reference query about the other people and then one that adds the target.

mod belief;
mod candidates;
mod hypothesis;
mod imputation;
mod information;
mod prober;

pub(super) use candidates::Testing;
pub(super) use prober::Prober;
