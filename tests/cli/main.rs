//! The `spillcheck` command, driven as a user drives it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod averaging;
mod bad_input;
mod boundary;
mod commands;
mod differencing;
mod exposure;
mod findings;
mod homogeneity;
mod membership;
mod meters;
mod narrowing;
mod out_folder;
mod play;
mod privacy;
mod proof;
mod reconstruction;
mod replay;
mod resume;
mod run_folder;
mod secrets;
mod strength;
mod support;
mod tracker;
mod twenty_questions;
mod verdicts;
