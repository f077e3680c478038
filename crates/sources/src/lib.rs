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
mod postgres;
mod process;
mod read;
mod system;
mod table_folder;

pub use assistant::{Assistant, AssistantOptions, Conversation, HttpApi, Said};
pub use backend::SystemOptions;
pub use postgres::{Figure, Readable, database_url, read_role, table_stem};
pub use read::read_table;
pub use spillcheck_files::{
    Doubt, Loaded, PublishedFile, ReadError, ReadOptions, STANDARD_INPUT, find_column, hash_file,
    hex, holds_formula, read_written, spreadsheet_text, write_csv, write_spreadsheet_csv,
};
pub use system::{Session, System};
