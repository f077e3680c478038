//! The built-in attackers. They see a briefing and a channel, and cannot name the secret.

mod kit;
mod strategies;

pub use strategies::{BLIND, BuiltIn, built_in};
