//! Everything that crosses the boundary between the host and those it does not trust.

mod action;
mod briefing;
mod filter;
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
pub use filter::{Filter, Operator, Test};
pub use player::{Approver, Attacker, AutoApprove, Channel, Failure};
pub use policy::{Distribution, Noise, Overlap, OverlapRule, Policy, Seeding, SmallGroups};
pub use predicate::{Condition, Predicate};
pub use query::{
    Aggregate, Function, Line, MAX_LINE_BYTES, MEAN_PLACES, Query, QueryError, QueryType, Question,
    Request,
};
pub use reply::{Reason, Reply};
pub use secret::{Prior, Secret, SecretKind, Support};
pub use spelling::unknown;
pub use terms::{Bucket, ColumnInfo, Terms};
pub use transcript::{Exchange, Ruling, Transcript};
pub use version::Version;

/// A column's name.
pub type Name = std::sync::Arc<str>;
