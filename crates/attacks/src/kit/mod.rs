//! What every strategy needs: finding sets of rows, measuring them, and drawing conclusions.

mod dialect;
mod ledger;
mod meter;
mod scout;
mod session;
mod view;

pub(crate) use meter::Meter;
pub(crate) use scout::{Goal, Group, Scout};
pub(crate) use session::Session;
