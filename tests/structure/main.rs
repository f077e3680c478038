//! Rules on the shape of the source that the compiler does not hold.
#![allow(clippy::unwrap_used)]

mod aggregates;
mod imports;
mod source;
