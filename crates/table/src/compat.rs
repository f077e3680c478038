//! Names that an earlier release exported.

#[deprecated(note = "renamed to `CellOrigin`")]
pub type Origin = crate::CellOrigin;
