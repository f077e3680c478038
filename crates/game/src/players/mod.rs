//! Who plays a game, and what each may see.

mod approvers;
mod defender;
mod lineup;
mod listing;
mod mounts;
mod options;
mod player;
mod role;

pub(crate) use approvers::{Asker, with_approvers};
pub(crate) use lineup::Players;
pub use listing::{assistant_attackers, attackers, defenders};
pub use options::AgentOptions;
pub use player::Player;
pub(crate) use role::RunContext;
