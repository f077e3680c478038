//! Those who stand in the approval path: a script, or a person.

mod scripted;

pub use scripted::{OperatorScript, ScriptedOperator};
