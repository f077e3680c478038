//! Attack search with shadow datasets: discovers an attack by trying the policy on made-up secrets.
//!
//! It reads only the interface: which queries may be written, and how many. What the guards and
//! the noise do, it learns from their replies.
//!
//! [`search`] lists candidate *probes*, which are signed sums of a few answers. It plays them on
//! shadow datasets, drawn as [`ShadowSettings`] say, and learns a rule from their readings to the
//! secret. The best probes and their rule are an [`Attack`].

mod attack;
mod candidates;
mod estimate;
mod evaluator;
mod rule;
mod selection;
mod shadow;
mod template;
mod training;
mod vote;

#[allow(deprecated)]
pub use crate::compat::Setting;
pub use attack::{Aim, Attack};
pub use selection::{obstacle, search};
pub use shadow::ShadowSettings;
