//! Results, for people to read.
//!
//! `model` turns a check, a run or `harden` into a `Report` that holds every decision and
//! sentence, and `render` only draws it. A result that has no view but text is written straight
//! into a `Text`.

pub mod exposure;
pub mod files;
pub mod model;
pub mod render;
pub mod replay;
pub mod search;
pub mod text;
pub mod words;
