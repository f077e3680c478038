//! Everything that is written to disk.

pub(crate) mod audit;
pub(crate) mod checkpoint;
mod envelopes;
mod out;
mod recorder;
pub(crate) mod setup;
#[cfg(test)]
mod tests;

pub use out::default_out;
pub(crate) use out::{Folder, is_output, slug};
pub(crate) use recorder::{Recorder, SCORE, TRANSCRIPT, WORKLOAD};
pub(crate) use setup::write_briefing;
