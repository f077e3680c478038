//! The mathematics that attackers, guards and the referee share. It knows nothing of tables.
//!
//! A [`ConstraintSystem`] says what is certain of some unknowns, given [`Bounds`] on sums of them,
//! and estimates the rest with a [`Decoder`]. [`Ranges`] bounds every unknown of a large sparse one. [`clopper_pearson`] turns wins into an interval. A
//! [`Key`] is the root of a seeded stream, an [`Rng`]. [`Mention`] finds the numbers in a text.

mod binomial;
mod bounds;
mod compat;
mod constraints;
mod decode;
mod discrete_laplace;
mod equation;
mod exact;
mod gaussian;
mod gram;
mod modular;
mod precision;
mod random;
mod reading;
mod ridge;

mod span;

pub use binomial::clopper_pearson;
pub use bounds::Bounds;
pub use compat::*;
pub use constraints::{
    Constraint, ConstraintSystem, Contradiction, Derivation, Goal, Leeway, Ranges, Side, Term,
    cheapest_change,
};
pub use decode::{Decoder, Unknown};
pub use equation::Equation;
pub use exact::{Rational, combination};
pub use gaussian::Cholesky;
pub use precision::{Precision, discrete_laplace_variance};

pub use random::{Key, Rng};
pub use reading::{Mention, Numeral, Phrases, Reading};
pub use span::Span;
