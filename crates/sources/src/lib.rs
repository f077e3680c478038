//! Where private rows come from and go to.

mod error;
mod postgres;
mod read;
mod system;
mod typing;
mod write;

pub use error::ReadError;
pub use read::{Loaded, hash_file, hex, read_table, read_written};
pub use system::{Session, System, SystemOptions};
pub use typing::Mixed;
pub use write::write_csv;
