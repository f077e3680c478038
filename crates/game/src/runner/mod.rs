//! Plays games with their players: one into a run folder, or many in memory and in batches.

mod agent_games;
mod aimed;
mod baseline;
mod batches;
mod bits;
mod census;
mod criteria;
mod discovery;
mod play;
mod series;
mod threads;
mod totals;
mod victims;
mod worst_off;

pub(crate) use agent_games::{AgentGames, agents_failure};
pub(crate) use baseline::{Baselines, baseline, blind, is_real_value};
pub(crate) use batches::{Batches, Kept};
pub(crate) use census::Leak;
pub(crate) use criteria::{Criteria, Judgement, severity};
pub(crate) use discovery::{SHORT_TARGETS, discover};
pub(crate) use play::{Workload, play, record, work};
pub(crate) use series::{Series, label, usefulness};
pub(crate) use threads::threads;
pub(crate) use totals::{Totals, WIDER};
pub(crate) use victims::{Victim, VictimSearch};
pub(crate) use worst_off::{Groups, WorstOff};
