//! Reads and writes tables in files.
//!
//! [`read_file`] reads a table of people, as [`ReadOptions`] say, into a [`Loaded`] table with notes
//! on how it was read. A [`PublishedFile`] holds tables of counts, as text. `spillcheck-sources`
//! exports all this, beside the code that only waits on servers and so is not optimised.

mod cells;
mod combine;
mod error;
mod export;
mod formats;
mod grid;
mod hash;
mod header;
mod limits;
mod load;
mod names;
mod options;
mod parts;
mod read;
mod sheet;
mod totals;
mod typing;
mod write;

pub use error::ReadError;
pub use export::read_export;
pub use formats::PublishedFile;
pub use hash::{hash_file, hex};
pub use limits::STANDARD_INPUT;
pub use load::{Doubt, Loaded};
pub use names::find_column;
pub use options::ReadOptions;
pub use read::read_file;
pub use write::{holds_formula, read_written, spreadsheet_text, write_csv, write_spreadsheet_csv};
