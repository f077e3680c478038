//! The only code that touches protected data: a state machine with no I/O.
//!
//! A driver gives a [`Host`] each request, and does what the returned [`Step`] asks for until that
//! is a reply. Each [`Event`] is for its audit log. [`PolicySimulator`] plays the same guards and
//! noise on tables that an attacker makes up.
//!
//! A request goes one way: validation, the guards, approval, execution, approval again, release.
//! Execution takes a `Cleared`, which only the guards can make, so no path skips them.

mod accounts;
mod compat;
mod execute;
mod gate;
mod guards;
mod host;
mod noise;
mod privacy;
mod selection;
mod simulator;
mod step;
mod unreleased;

pub use compat::*;
pub use guards::simulate_guards;
pub use host::Host;
pub use simulator::PolicySimulator;
pub use step::{Event, HostError, Step};
pub use unreleased::unreleased;
