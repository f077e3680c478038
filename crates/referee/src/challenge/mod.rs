//! Sets up one game: which rows play, who the target is, and what is planted.

mod drawn;
mod has;
mod plant;
mod resample;
mod rules;
mod sampler;
mod targets;
mod victims;

pub use drawn::Challenge;
pub use has::with_flag;
pub use resample::Resampler;
pub use rules::{ChallengeError, ChallengeRules, Plant};
pub use sampler::ChallengeSampler;
