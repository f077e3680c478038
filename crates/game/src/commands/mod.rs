//! The work behind each command.

pub mod approvals;
pub mod check;
pub mod expect;
pub mod exposure;
pub mod harden;
pub mod output;
pub mod replay;
pub mod run;
pub mod search;
pub mod tables;
