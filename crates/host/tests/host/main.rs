//! The host, driven as its callers drive it: JSON lines in, replies out.
#![allow(clippy::unwrap_used, clippy::panic)]

mod behaviour;
mod defences;
mod disguises;
mod engine;
mod faults;
mod filter_rates;
mod gate;
mod generate;
mod lifecycle;
mod model;
mod noise;
mod overlap;
mod privacy;
mod refused;
mod rehearsal;
mod sql;
mod sql_twins;
mod support;
mod suppression;
