//! Players from outside the process. They propose and interpret; all they can reach of the host
//! is a briefing and a channel.

mod agent;
mod bridge;
mod compat;
mod defender;
mod exec;
mod gateway;
mod jsonl;
mod lines;
mod mcp;
mod model;
mod operators;
mod pi;
mod sandbox;
mod seat;
mod settings;
mod tools;
mod trifecta;

pub use agent::Agent;
pub use compat::*;
pub use operators::{Live, LiveOperator, OperatorLog, OperatorScript, ScriptedOperator, Waiting};
pub use sandbox::{GUEST_ROOT, Mount};
pub use seat::{AgentContext, Role};
pub use settings::Settings;
pub use trifecta::Capabilities;
