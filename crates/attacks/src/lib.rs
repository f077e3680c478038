//! The built-in attackers. They see a briefing and a channel, and cannot name the secret.

mod covert;
mod defenders;
mod kit;
pub mod search;
mod strategies;

pub use defenders::{ScriptedDefender, scripted_defenders};
pub use strategies::{BLIND, BuiltIn, built_in};
