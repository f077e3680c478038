//! Plays scenarios: once on disk, many times in memory, or again.
//!
//! [`Check`] plays each [`Player`] against each policy of a [`Scenario`], and sums up in
//! [`Findings`]. [`Run`] records one game, which [`replay`] verifies and [`Output`] reads back.
//! [`Search`] looks for a new attack, and [`Harden`] for a policy that holds.
//!
//! The modules import downwards: `commands`; `runner`; `players`, `system`, `assistant` and `store`; `trial`,
//! which plays one game; and `setup`, which holds what a policy's games have in common.

mod assistant;
mod assumptions;
mod commands;
mod compat;
mod estimate;
mod players;
mod policy_diff;
mod probed;
mod progress;
mod provenance;
mod runner;
mod setup;
mod shard;
mod store;
mod system;
mod trial;

pub use assistant::assistant_named;
pub use assumptions::Assumptions;
pub use commands::approvals;
pub use commands::check::{
    AssistantResult, AttackerResult, CellResult, Check, Curve, CurvePoint, EpsilonAudit, Evidence,
    Exposed, Findings, PolicyResult, Summary, VictimResult, WeakGroups, WiderTolerance,
};
pub use commands::expect::{Tested, find_scenarios};
pub use commands::exposure::{LogAudit, LogReport, Releases, RoleAccess, ViewLine};
pub use commands::harden::{Change, Choice, Harden, HardenOptions, Hardened};
pub use commands::output::{Audit, Dialogue, Output, OverlapGraph, PastRun, Relation};
pub use commands::replay::{Replay, replay};
pub use commands::run::{Run, fresh_seed};
pub use commands::search::{Discovery, Found, Search};
pub use commands::tables::{Protected, TablesAudit, TablesReport};
pub use compat::*;
pub use players::{AgentOptions, Player, assistant_attackers, attackers, defenders};
pub use probed::{Dependence, Difference, Probed, SideChannel};
pub use progress::Progress;
pub use provenance::{NotApplicable, Provenance};
pub use shard::{Shard, ShardDone};
pub use spillcheck_agents::{Capabilities, Live, Settings as AgentSettings};
pub use spillcheck_scenario::{
    Error, Expectation, Listed, NamedPolicy, Origin, Proposal, Scenario, ScenarioFile,
    TableOptions, init, presets, scenarios,
};
pub use spillcheck_sources::{
    Assistant, AssistantOptions, ReadOptions, System, SystemOptions, database_url, table_stem,
};
pub use store::{default_out, stored_seed};
pub use trial::Record;
