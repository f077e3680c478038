//! The `spillcheck` command, driven as a user drives it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod bad_input;
mod boundary;
mod commands;
mod differencing;
mod exposure;
mod out_folder;
mod play;
mod privacy;
mod proof;
mod reconstruction;
mod replay;
mod run_folder;
mod support;
mod verdicts;
