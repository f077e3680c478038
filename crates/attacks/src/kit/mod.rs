//! What every strategy needs: finding sets of rows, measuring them, and drawing conclusions.

mod belief;
mod conjunctions;
mod counter;
mod dialect;
mod inquiry;
mod law;
mod ledger;
mod meter;
mod pairs;
mod ranking;
mod scout;
mod session;
mod splits;
mod step;
mod study;
mod view;

pub(crate) use belief::Belief;
pub(crate) use conjunctions::spanning;
pub(crate) use counter::{Blur, Counter, Sign};
pub(crate) use inquiry::{Claim, Probe, Probes, can_test, inquire, questions_needed};
pub(crate) use law::{Law, useful_asks};
pub(crate) use meter::{Meter, Reading};
pub(crate) use pairs::Pairs;
pub(crate) use ranking::{likeliest, ranked};
pub(crate) use scout::{Goal, Group, Scout};
pub(crate) use session::Session;
pub(crate) use splits::{Split, crowd_around, splits, target_of};
pub(crate) use step::Step;
pub(crate) use study::{Study, densest};
