//! The mathematics that attackers, guards and the referee share. It knows nothing of tables.

mod binomial;
mod discrete_laplace;
mod exact;
mod gaussian;
mod random;
mod span;

pub use binomial::clopper_pearson;
pub use exact::{Rational, combination};
pub use gaussian::Cholesky;
pub use random::{Key, Rng};
pub use span::Span;
