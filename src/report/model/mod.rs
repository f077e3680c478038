//! A result before it has a format: every decision and every sentence, with backticks round names.
//!
//! A command makes a `Report`, with a `Card` for each policy or audit. Each cell and
//! answer in it has been through a `Redaction`, so no format can show more than it should.

pub mod advice;
mod assistant;
mod bracket;
pub mod card;
pub mod cases;
pub mod check;
pub mod conversation;
pub mod drawing;
mod exposed;
mod findings;
pub mod harden;
pub mod labels;
pub mod policy;
pub mod published;
pub mod redaction;
pub mod released;
pub mod report;
pub mod run;
pub mod sections;
pub mod story;
pub mod tables;
mod untested;
