//! Where private rows come from and go to.
//!
//! [`read_table`] reads a file or a PostgreSQL table, as [`ReadOptions`] say, into a [`Loaded`]
//! table with notes on how it was read. A [`System`] is an owner's own query service: each game
//! opens a [`Session`], which gives it that game's table and asks it queries. An [`Assistant`]
//! takes a table too, and then free text. A [`PublishedFile`] holds tables of counts, as text.
//!
//! ```
//! use spillcheck_sources::{ReadOptions, read_table};
//!
//! let loaded = read_table("../../examples/payroll.csv".as_ref(), &ReadOptions::default())?;
//! assert!(loaded.table.column("salary").is_some() && loaded.doubts.is_empty());
//! # Ok::<(), spillcheck_sources::ReadError>(())
//! ```

mod assistant;
mod backend;
mod cells;
mod combine;
mod error;
mod formats;
mod grid;
mod hash;
mod header;
mod limits;
mod load;
mod names;
mod options;
mod parts;
mod postgres;
mod process;
mod read;
mod sheet;
mod system;
mod table_folder;
mod totals;
mod typing;
mod write;

pub use assistant::{Assistant, AssistantOptions, Conversation, HttpApi, Said};
pub use backend::SystemOptions;
pub use error::ReadError;
pub use formats::PublishedFile;
pub use hash::{hash_file, hex};
pub use limits::STANDARD_INPUT;
pub use load::{Doubt, Loaded};
pub use names::find_column;
pub use options::ReadOptions;
pub use postgres::{Figure, Readable, database_url, read_role, table_stem};
pub use read::read_table;
pub use system::{Session, System};
pub use write::{holds_formula, read_written, spreadsheet_text, write_csv, write_spreadsheet_csv};
