//! Plays games with their players: one into a run folder, or many in memory and in batches.

mod agent_games;
mod baseline;
mod batches;
mod bits;
mod discovery;
mod play;
mod series;
mod threads;
mod totals;
mod worst_off;

pub(crate) use agent_games::AgentGames;
pub(crate) use baseline::{baseline, blind};
pub(crate) use batches::Batches;
pub(crate) use discovery::{SHORT_TARGETS, discover};
pub(crate) use play::{play, record, work};
pub(crate) use series::{Series, usefulness};
pub(crate) use threads::threads;
pub(crate) use totals::Totals;
pub(crate) use worst_off::{Groups, WorstOff};
