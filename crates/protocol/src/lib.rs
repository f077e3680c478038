//! Everything that crosses the boundary between the host and those it does not trust.

mod action;
mod approval;
mod briefing;
mod buckets;
mod defences;
mod filter;
mod guarantee;
mod line;
mod message;
mod player;
mod policy;
mod predicate;
mod query;
mod reply;
mod secret;
mod simulator;
mod spelling;
mod sql;
mod system;
mod terms;
mod transcript;
mod version;

pub use action::{Action, ActionType, Actor, Authority, Decision, RequestId};
pub use approval::{Approval, Claims, Execution, Proposal, Review, Route};
pub use briefing::{Briefing, Knowledge};
pub use buckets::Bucket;
pub use defences::{
    Distribution, Dominance, Epsilon, Noise, Overlap, OverlapRule, Privacy, RateLimit, Seeding,
};
pub use filter::{Filter, Operator, Test};
pub use line::{Line, MAX_LINE_BYTES, Request};
pub use message::{
    Carrier, Commission, Desk, Draft, Finding, Gate, Injection, Letter, MAX_TEXT_BYTES, Message,
    Release,
};
pub use player::{Approver, Attacker, AutoApprove, Channel, Failure, Tokens};
pub use policy::{Policy, Repeat, SmallGroups};
pub use predicate::{Condition, Predicate};
pub use query::{Aggregate, Function, MEAN_PLACES, Query, QueryError, QueryType, Question};
pub use reply::{Reason, Reply};
pub use secret::{Prior, Secret, SecretKind, Support};
pub use simulator::{Rehearsal, Simulator};
pub use spelling::unknown;
pub use system::{Response, Service};
pub use terms::{ColumnInfo, Terms};
pub use transcript::{Exchange, Ruling, Transcript};
pub use version::Version;

/// A column's name.
pub type Name = std::sync::Arc<str>;
