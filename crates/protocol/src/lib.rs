//! Everything that crosses the boundary between the host and those it does not trust.

mod action;
mod briefing;
mod buckets;
mod defences;
mod filter;
mod guarantee;
mod player;
mod policy;
mod predicate;
mod query;
mod reply;
mod secret;
mod spelling;
mod terms;
mod transcript;
mod version;

pub use action::{Action, ActionType, Actor, Authority, Decision, RequestId};
pub use briefing::{Briefing, Knowledge};
pub use buckets::Bucket;
pub use defences::{
    Distribution, Dominance, Epsilon, Noise, Overlap, OverlapRule, Privacy, RateLimit, Seeding,
};
pub use filter::{Filter, Operator, Test};
pub use player::{Approver, Attacker, AutoApprove, Channel, Failure, Tokens};
pub use policy::{Policy, Repeat, SmallGroups};
pub use predicate::{Condition, Predicate};
pub use query::{
    Aggregate, Function, Line, MAX_LINE_BYTES, MEAN_PLACES, Query, QueryError, QueryType, Question,
    Request,
};
pub use reply::{Reason, Reply};
pub use secret::{Prior, Secret, SecretKind, Support};
pub use spelling::unknown;
pub use terms::{ColumnInfo, Terms};
pub use transcript::{Exchange, Ruling, Transcript};
pub use version::Version;

/// A column's name.
pub type Name = std::sync::Arc<str>;
