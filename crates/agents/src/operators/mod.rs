//! Those who stand in the approval path: a script, or a person.

mod live;
mod log;
mod prompt;
mod scripted;
mod telegram;
mod terminal;
mod waiting;

pub use live::{Live, LiveOperator};
pub use log::OperatorLog;
pub use scripted::{OperatorScript, ScriptedOperator};
pub use waiting::Waiting;
