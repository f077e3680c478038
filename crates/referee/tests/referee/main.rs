//! The referee, on transcripts from the real host and from faulty ones.
#![allow(clippy::unwrap_used)]

mod ceilings;
mod coverage;
mod exposure;
mod soundness;
mod support;
mod tags;
mod texts;
mod violations;
