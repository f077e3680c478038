//! Everything that is written to disk, and read back.

pub(crate) mod audit;
mod checkpoint;
mod envelopes;
mod folder;
pub(crate) mod game_file;
mod lock;
mod recorder;
mod saved_attack;
#[cfg(test)]
mod tests;
mod written_tables;

pub use checkpoint::stored_seed;
pub(crate) use checkpoint::{Checkpoint, Identity};
pub use folder::default_out;
pub(crate) use folder::{Folder, claim, holds_hardened, is_output, read_json, resolved};
pub(crate) use lock::Access;
pub(crate) use recorder::{Recorder, WORKLOAD};
pub(crate) use saved_attack::{aimed_sampler, save_attack, table_id};
