//! Plants the secret and, from the transcript afterwards, says whether it got out.
//!
//! A [`ChallengeSampler`] draws each game's [`Challenge`]: its table, targets and secret. A finished
//! [`Game`] gives a [`Win`], or the full [`Score`] with the [`Exposure`] that its answers prove.
//! [`VerdictCriteria`] turn a [`Tally`] of many games into a [`Verdict`]. For a [`Setting`], a
//! [`Ceiling`] bounds every attacker, and [`Coverage`] names what those that played left untried.
//! [`log`] analyses answers that were released outside any game.
//!
//! It does not depend on the host, so what it says of the host's decisions is a second opinion.

mod approvals;
mod ceiling;
mod challenge;
mod class;
mod compat;
mod coverage;
mod disclosure;
mod epsilon;
mod exposure;
mod game;
pub mod log;
mod ranks;
mod resolved;
mod score;
mod setting;
mod statements;
mod steering;
mod tags;
mod verdict;
mod violations;
mod weak_groups;
mod workload;

pub use approvals::OperatorBurden;
pub use ceiling::Ceiling;
pub use challenge::{
    Challenge, ChallengeError, ChallengeRules, ChallengeSampler, Plant, Resampler, with_flag,
};
pub use class::AttackClass;
pub use compat::*;
pub use coverage::Coverage;
pub use epsilon::{Rate, epsilon_for, epsilon_from_sides, epsilon_from_wins};
pub use exposure::{Exposure, ProofTerm};
pub use game::Game;
pub use resolved::true_answer;
pub use score::{Outcome, Score, Success, Win};
pub use setting::Setting;
pub use statements::{Disclosure, Statements, naming_somebody};
pub use verdict::{Assessment, Tally, Verdict, VerdictCriteria};
pub use violations::breaches_of_claims;
pub use weak_groups::{Subtraction, WeakGroup, Weakness, subtractions, weak_groups};
pub use workload::{Grade, Usefulness, default_workload, draw_workload};
