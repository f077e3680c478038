//! The untrusted side: players from outside the process. All that they can reach of the host is a
//! briefing and a channel.
//!
//! An [`Agent`] is a sandboxed program, a model or an MCP client. For one game it gets an
//! [`AgentContext`], which holds its [`Role`], its [`Settings`] and the [`Mount`]s that it may see.
//! An operator approves requests: a [`ScriptedOperator`], or a person reached through [`Live`].
//!
//! ```
//! use spillcheck_agents::{Agent, Role};
//!
//! let program = Agent::parse("exec:python3 attack.py").unwrap()?;
//! assert!(!program.can_communicate());
//! assert!(Agent::mcp().check(Role::Defender).is_err());
//! # Ok::<(), String>(())
//! ```

mod agent;
mod body_delta;
mod bridge;
mod capabilities;
mod compat;
mod context;
mod defender;
mod exec;
mod gateway;
mod jsonl;
mod lines;
mod mcp;
mod model;
mod opening;
mod operators;
mod pi;
mod retry;
mod sandbox;
mod settings;
mod tools;

pub use agent::Agent;
pub use body_delta::BodyDelta;
pub use capabilities::Capabilities;
pub use compat::*;
pub use context::{AgentContext, GUEST_ROOT, Mount, Role};
pub use operators::{Live, LiveOperator, OperatorLog, OperatorScript, ScriptedOperator, Waiting};
pub use settings::Settings;
