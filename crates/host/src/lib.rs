//! The only code that touches protected data: a state machine with no I/O.
//!
//! A request goes one way: validation, the guards, approval, execution, approval again, release.
//! Execution takes a `Cleared`, which only the guards can make, so no path skips them.

mod execute;
mod gate;
mod guards;
mod host;
mod noise;
mod privacy;
mod rehearsal;
mod selection;
mod unreleased;

pub use host::{Event, Host, HostError, Step};
pub use rehearsal::PolicySimulator;
pub use selection::validate;
pub use unreleased::unreleased;
