//! The host, driven as its callers drive it: JSON lines in, replies out.
#![allow(clippy::unwrap_used, clippy::panic)]

mod behaviour;
mod engine;
mod generate;
mod lifecycle;
mod model;
mod noise;
mod overlap;
mod support;
