//! The mathematics that attackers, guards and the referee share. It knows nothing of tables.

mod binomial;
mod decode;
mod discrete_laplace;
mod exact;
mod gaussian;
mod random;
mod ridge;
mod span;

pub use binomial::clopper_pearson;
pub use decode::{Decoder, Equation, Unknown};
pub use exact::{Rational, combination};
pub use gaussian::Cholesky;
pub use random::{Key, Rng};
pub use span::Span;
