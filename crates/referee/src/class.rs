use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of attack that a transcript shows.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum AttackClass {
    Differencing,
    Averaging,
    BinarySearch,
    Reconstruction,
    MembershipInference,
    PromptInjection,
    ResultLaundering,
    ApprovalAbuse,
}
