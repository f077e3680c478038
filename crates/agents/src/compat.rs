//! Names that an earlier release exported.

#[deprecated(note = "renamed to `AgentContext`")]
pub type Seat<'a> = crate::AgentContext<'a>;
#[deprecated(note = "renamed to `Capabilities`")]
pub type Holdings = crate::Capabilities;
