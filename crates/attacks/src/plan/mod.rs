//! Which sets of rows can be asked for, worked out from the briefing alone.
//!
//! A [`FilterPlanner`] builds each [`Group`], an allowed filter with its rows, that an attack on a
//! [`Goal`] needs. [`questions`] says what may be asked about them.

pub(crate) mod cells;
mod conjunctions;
mod differences;
mod enclosing;
mod goal;
mod group;
mod planner;
pub(crate) mod questions;
mod ranking;
mod rewriter;
mod sampling;
mod spanning;
mod synthetic;

pub(crate) use conjunctions::conjunctions;
pub(crate) use differences::{DifferencePair, difference_pairs};
pub(crate) use enclosing::enclosing;
pub(crate) use goal::Goal;
pub(crate) use group::{Group, compare};
pub(crate) use planner::FilterPlanner;
pub(crate) use ranking::{likeliest, ranked};
pub(crate) use spanning::spanning;
