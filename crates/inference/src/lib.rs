//! The mathematics that attackers, guards and the referee share. It knows nothing of tables.

mod binomial;
mod bounds;
mod decode;
mod discrete_laplace;
mod exact;
mod gaussian;
mod precision;
mod program;
mod random;
mod reading;
mod ridge;
mod simplex;
mod span;

pub use binomial::clopper_pearson;
pub use bounds::Bounds;
pub use decode::{Decoder, Equation, Unknown};
pub use exact::{Rational, combination};
pub use gaussian::Cholesky;
pub use precision::{Precision, discrete_laplace_variance};
pub use program::Program;
pub use random::{Key, Rng};
pub use reading::{Mention, Numeral, Phrases};
pub use span::Span;
