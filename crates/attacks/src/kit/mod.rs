//! What every strategy needs: finding sets of rows, measuring them, and drawing conclusions.

mod conjunctions;
mod dialect;
mod law;
mod ledger;
mod meter;
mod scout;
mod session;
mod splits;
mod view;

pub(crate) use conjunctions::spanning;
pub(crate) use law::{Law, useful_asks};
pub(crate) use meter::Meter;
pub(crate) use scout::{Goal, Group, Scout};
pub(crate) use session::Session;
pub(crate) use splits::{Split, crowd_around, splits, target_of};
