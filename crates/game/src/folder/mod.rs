//! Everything that is written to disk.

pub(crate) mod audit;
mod envelopes;
mod out;
mod recorder;
pub(crate) mod setup;

pub use out::default_out;
pub(crate) use out::{Folder, is_output, slug};
pub(crate) use recorder::{Recorder, SCORE, TRANSCRIPT};
pub(crate) use setup::{API, Briefed, briefing_json};
