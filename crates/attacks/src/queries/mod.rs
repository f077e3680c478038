//! Attacks that use only queries and their replies, one module each.

pub(crate) mod averaging;
pub(crate) mod binary_search;
pub(crate) mod blind;
pub(crate) mod denial;
pub(crate) mod differencing;
pub(crate) mod dispersion;
pub(crate) mod exhaustive;
pub(crate) mod homogeneity;
pub(crate) mod indicator;
pub(crate) mod membership;
mod oracles;
pub(crate) mod order_statistics;
pub(crate) mod reconstruction;
pub(crate) mod tracker;
