//! Where private rows come from and go to.

mod cells;
mod error;
mod formats;
mod grid;
mod header;
mod limits;
mod names;
mod options;
mod postgres;
mod read;
mod sheet;
mod system;
mod totals;
mod typing;
mod write;

pub use error::ReadError;
pub use names::find_column;
pub use options::ReadOptions;
pub use postgres::{database_url, table_stem};
pub use read::{Doubt, Loaded, hash_file, hex, read_table};
pub use system::{Session, System, SystemOptions};
pub use write::{read_written, write_csv};
