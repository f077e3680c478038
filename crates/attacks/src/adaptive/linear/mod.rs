//! Attacks on totals. A sequence of sets is designed to leave the secret the least variance (a
//! c-optimal design, built greedily), and the best linear estimate is then weighed by the true
//! distribution of its error.

mod convolution;
mod design;
mod estimator;
mod instrument;
mod measure;
mod moves;
mod plan;
mod surroundings;

pub(super) use measure::measure;
pub(super) use plan::{LinearPlanner, SURE, Situation};
