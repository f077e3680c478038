//! Where private rows come from and go to.

mod cells;
mod error;
mod formats;
mod grid;
mod limits;
mod names;
mod options;
mod read;
mod sheet;
mod typing;
mod write;

pub use error::ReadError;
pub use names::find_column;
pub use options::ReadOptions;
pub use read::{Doubt, Loaded, hash_file, hex, read_rows, read_table};
pub use write::{read_written, write_csv};
