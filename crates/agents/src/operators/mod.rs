//! Operators, who approve or deny requests: a script, or a person.

mod frontend;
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
