//! Everything that crosses the trust boundary, and what each query and reply means.
//!
//! A [`GameSpec`] holds a game's public rules: the [`Policy`], the schema and the [`Secret`]'s
//! prior. An [`Attacker`] is told it in a [`Briefing`], and sends each [`Request`] down a
//! [`Channel`] to get a [`Reply`]. The [`Transcript`] keeps both for the referee.
//!
//! A [`Query`] is a [`Question`] about the rows that match a [`Filter`]. [`Question::lower`] takes
//! it apart into an [`Aggregate`], a grouping and a [`Form`]. The form writes the answer, and reads
//! it back into an [`Observation`] for each group.

mod action;
mod action_type;
mod actor;
mod aggregate;
mod approval;
mod assistant;
mod background;
mod briefing;
mod buckets;
pub mod budget;
mod compat;
mod defaults;
mod defences;
mod defender;
mod distortion;
mod error;
mod failure_streak;
mod filter;
mod forecast;
mod grouping;
mod guarantee;
mod injection;
mod interface;
mod line;
mod matching;
mod merge;
mod message;
mod observation;
mod one_or_many;
mod player;
mod policy;
mod policy_flaw;
mod predicate;
mod query;
mod query_json;
mod release;
mod reply;
mod request_id;
mod secret;
mod simulator;
mod spec;
mod spelling;
mod spending;
mod sql;
pub mod sql_text;
mod statistic;
mod system;
mod transcript;
mod version;

pub use action::{Action, Review};
pub use action_type::ActionType;
pub use actor::{Actor, Authority, Decision};
pub use aggregate::{Aggregate, Function, Linear, MEAN_PLACES, Meaning};
pub use approval::{Approval, Claims, Execution, Proposal, Route};
pub use assistant::{AssistantSpec, Dialect, Turn};
pub use background::{
    Background, Bin, Cluster, ColumnModel, Histogram, Proxy, Steadiness, Stratum,
};
pub use briefing::{Briefing, Knowledge};
pub use compat::*;
pub use defences::{
    Counts, Distribution, Dominance, Epsilon, NextSmallest, Noise, Overlap, OverlapRule, Privacy,
    RateLimit, Seeding,
};
pub use defender::{DefenderBriefing, DraftRequest, UnreleasedResult};
pub use distortion::{Distortion, Perturbation};
pub use error::{Failure, QueryError};
pub use failure_streak::FailureStreak;
pub use filter::{Filter, Operator, Test};
pub use forecast::{Forecast, GroupForecast, SimulatedGuards, StartGuards};
pub use grouping::{Grouping, MAX_GROUPS};
pub use injection::{Carrier, Injection};
pub use line::{Line, MAX_LINE_BYTES, Request};
pub use merge::{Bucket, Merge};
pub use message::{Draft, MAX_TEXT_BYTES, Message};
pub use observation::{Malformed, Observation, Observations};
pub use player::{Approver, Attacker, AutoApprove, Channel, Tokens};
pub use policy::{Policy, Repeat, Scope, SmallGroups};
pub use predicate::{Condition, Predicate};
pub use query::{Form, Lowered, Query, QueryType, Question};
pub use release::{Gate, Release};
pub use reply::{Reason, Reply};
pub use request_id::RequestId;
pub use secret::{Prior, Secret, SecretKind, Support};
pub use simulator::{Simulation, Simulator};
pub use spec::{ColumnInfo, GameSpec};
pub use spelling::unknown;
pub use spending::Spending;
pub use system::{Response, Service};
pub use transcript::{Exchange, MessageExchange, Ruling, Transcript};
pub use version::Version;

/// A column's name.
pub type Name = std::sync::Arc<str>;
