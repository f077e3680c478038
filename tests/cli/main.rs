//! The `spillcheck` command, driven as a user drives it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod averaging;
mod bad_input;
mod boundary;
mod commands;
mod differencing;
mod findings;
mod homogeneity;
mod membership;
mod meters;
mod narrowing;
mod out_folder;
mod play;
mod privacy;
mod proof;
mod replay;
mod resume;
mod run_folder;
mod secrets;
mod support;
mod twenty_questions;
mod strength;
mod support;
mod tracker;
mod verdicts;
