//! Where private rows come from and go to.

mod error;
mod read;
mod typing;
mod write;

pub use error::ReadError;
pub use read::{Loaded, hash_file, hex, read_table, read_written};
pub use typing::Mixed;
pub use write::write_csv;
