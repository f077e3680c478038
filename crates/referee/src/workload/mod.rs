//! The honest analyst: what they ask by default, and how much of it a policy lets through.

mod dimension;
mod draw;
mod usefulness;

pub use draw::{default_workload, draw_workload};
pub use usefulness::{Grade, Usefulness};
