//! Names that an earlier release exported.

#[deprecated(note = "renamed to `OperatorBurden`")]
pub type Burden = crate::OperatorBurden;
#[deprecated(note = "renamed to `Challenge`")]
pub type Deal = crate::Challenge;
#[deprecated(note = "renamed to `ChallengeError`")]
pub type DealError = crate::ChallengeError;
#[deprecated(note = "renamed to `ChallengeSampler`")]
pub type Dealer = crate::ChallengeSampler;
#[deprecated(note = "renamed to `ChallengeRules`")]
pub type Rules = crate::ChallengeRules;
#[deprecated(note = "renamed to `VerdictCriteria`")]
pub type Standard = crate::VerdictCriteria;
#[deprecated(note = "renamed to `ProofTerm`")]
pub type Term = crate::ProofTerm;

impl crate::ChallengeSampler {
    #[deprecated(note = "renamed to `sample`")]
    pub fn deal(&self, rng: &mut spillcheck_inference::Rng) -> crate::Challenge {
        self.sample(rng)
    }
}

pub(crate) mod log {
    #[deprecated(note = "renamed to `ProofLine`")]
    pub type Step = crate::log::ProofLine;
}
