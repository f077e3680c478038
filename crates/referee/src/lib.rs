//! Plants the secret and, from the transcript afterwards, says whether it got out.
//!
//! It does not depend on the host, so what it says of the host's decisions is a second opinion.

mod answers;
mod approvals;
mod classes;
mod deal;
mod disclosure;
mod epsilon;
mod exposure;
pub mod log;
mod score;
mod steering;
mod verdict;
mod violations;
mod weak_groups;
mod workload;

pub use answers::true_answer;
pub use approvals::Burden;
pub use classes::AttackClass;
pub use deal::{Deal, DealError, Dealer, Plant, Rules};
pub use epsilon::{Rate, epsilon_for, epsilon_from_sides, epsilon_from_wins};
pub use exposure::{Exposure, Term};
pub use score::{Game, Outcome, Score, Success, Win};
pub use verdict::{Assessment, Standard, Tally, Verdict};
pub use violations::breaches_of_claims;
pub use weak_groups::{WeakGroup, Weakness, weak_groups};
pub use workload::{Usefulness, default_workload};
