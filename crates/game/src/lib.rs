//! Scenarios, and the drivers that play them: once on disk, many times in memory, or again.

pub mod approvals;
mod approvers;
mod arena;
mod built_in;
mod cast;
mod check;
mod compat;
mod derived;
mod driver;
mod error;
mod expect;
mod exposure;
mod folder;
mod harden;
mod init;
mod mounts;
mod players;
mod policies;
mod replay;
mod run;
mod saved_attack;
mod scenario;
mod search;
mod shard;
mod system;
mod yaml;

pub use built_in::{Listed, attackers, defenders, presets, scenarios};
pub use cast::AgentOptions;
pub use check::{
    Assumptions, AttackerResult, Check, Curve, CurvePoint, EpsilonAudit, Evidence, Findings,
    NotApplicable, PolicyResult, Progress, Provenance, Summary, WeakGroups,
};
pub use compat::*;
pub use derived::{Audit, Output, OverlapGraph, PastRun, Relation};
pub use error::Error;
pub use expect::{Expectation, Tested, find_scenarios};
pub use exposure::{LogAudit, LogReport};
pub use folder::checkpoint::stored_seed;
pub use folder::default_out;
pub use harden::{Change, Harden, Hardened};
pub use init::{Proposal, init};
pub use players::Player;
pub use policies::{NamedPolicy, Origin};
pub use replay::{Replay, replay};
pub use run::{Record, Run, fresh_seed};
pub use scenario::{Scenario, ScenarioFile, TableOptions};
pub use search::{Discovery, Found, Search};
pub use shard::{Shard, ShardDone};
pub use spillcheck_agents::{Capabilities, Live, Settings as AgentSettings};
pub use spillcheck_sources::{ReadOptions, System, SystemOptions, database_url, table_stem};
pub use system::{Difference, Probed};
