//! Names that an earlier release exported.

#[deprecated(note = "renamed to `DefenderBriefing`")]
pub type Desk = crate::DefenderBriefing;
#[deprecated(note = "renamed to `DraftRequest`")]
pub type Commission = crate::DraftRequest;
#[deprecated(note = "renamed to `GameSpec`")]
pub type Terms = crate::GameSpec;
#[deprecated(note = "renamed to `MessageExchange`")]
pub type Letter = crate::MessageExchange;
#[deprecated(note = "renamed to `UnreleasedResult`")]
pub type Finding = crate::UnreleasedResult;
/// Renamed to `Simulation`. A trait's alias cannot carry a deprecation warning.
#[doc(hidden)]
pub use crate::Simulation as Rehearsal;
