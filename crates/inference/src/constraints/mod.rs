//! The one solver for what answers give away: exact elimination, bounds propagation and linear
//! programs for what is certain, and a least-squares fit for the rest.

mod constraint;
mod elimination;
mod fit;
mod projection;
mod propagation;
mod ranges;
mod simplex;
mod system;

pub use constraint::Constraint;
pub use ranges::{Contradiction, Derivation, Goal, Leeway, Ranges, Side, Term, cheapest_change};
pub use system::ConstraintSystem;
