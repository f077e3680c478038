//! Finds out whether a query policy lets a planted secret out, and what the defence costs.
//!
//! A [`Scenario`] is a [`Table`] with a secret to plant in it. A [`Check`] plays each [`Attacker`]
//! against its policy, or against your own [`System`] or [`Assistant`], and gives [`Findings`] with a [`Report`].
//! [`Run`] records one game, [`Search`] looks for a new attack, and [`Harden`] for a policy that
//! holds. [`LogAudit`] finds what answers that were already released give away.
//!
#![doc = include_str!("../docs/library.md")]
#![deny(missing_docs)]

pub mod approvals;
mod assistant;
mod attacker;
mod catalogue;
mod check;
mod diff;
mod error;
mod exposure;
mod findings;
mod harden;
mod options;
mod output;
mod report;
mod run;
mod scenario;
mod search;
mod show;
mod system;
mod tables;

pub use assistant::Assistant;
pub use attacker::{Attacker, Channel};
pub use catalogue::{built_ins, schemas};
pub use check::{Check, Tests};
pub use diff::Diff;
pub use error::{Error, Failure};
pub use exposure::{Exposure, LogAudit};
pub use findings::{AttackerResult, Findings, PolicyResult};
pub use harden::{Harden, Hardened};
pub use options::{Cancel, Options, Progress};
pub use output::{Output, Report};
pub use run::{Game, Live, Replay, Run};
pub use scenario::{Proposal, Scenario, Table};
pub use search::{Discovery, Search};
pub use serde_json::{Value as Json, json};
pub use show::Show;
pub use spillcheck_game::{Exposed, ReadOptions, Shard, WiderTolerance};
pub use spillcheck_referee::log::Decoder;
pub use spillcheck_referee::{Ceiling, Verdict};
pub use spillcheck_table::Decimal;
pub use system::{Response, System};
pub use tables::{TableAudit, TableFindings};
