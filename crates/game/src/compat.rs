//! Names that an earlier release exported.

#[deprecated(note = "renamed to `AttackerResult`")]
pub type Trial = crate::AttackerResult;
#[deprecated(note = "renamed to `Capabilities`")]
pub type Holdings = crate::Capabilities;
#[deprecated(note = "renamed to `EpsilonAudit`")]
pub type Promise = crate::EpsilonAudit;
