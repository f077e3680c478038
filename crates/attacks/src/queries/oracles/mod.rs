//! The ways that `binary-search` and `denial` get a yes or a no about the secret.

mod boundary;
mod complement;
mod difference;
mod dominance;
mod threshold;

pub(super) use boundary::BoundaryOracle;
pub(super) use complement::ComplementOracle;
pub(super) use difference::DifferenceOracle;
pub(super) use dominance::DominanceOracle;
pub(super) use threshold::ThresholdOracle;
