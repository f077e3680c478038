//! What published tables give away. It needs no private rows.
//!
//! A [`Page`] is the text of a file or a sheet. [`Tables::read`] finds the tables in some pages, as
//! [`Options`] say. Their [`Audit`] gives each hidden or rounded [`Cell`] its range, and
//! [`protect`] chooses what else to hide.
//!
//! ```
//! use spillcheck_published::{Audit, Options, Page, Tables};
//!
//! let rows = [["ward", "F", "M", "Total"], ["A", "<5", "7", "9"], ["B", "6", "8", "14"]];
//! let rows = (1..).zip(rows.map(|row| row.map(String::from).into())).collect();
//! let (pages, options) = ([Page { rows, ..Page::default() }], Options::default());
//! let audit = Audit::of(&Tables::read(&pages, &options)?, &options, &())?;
//! assert_eq!((audit.cells[0].low, audit.cells[0].high), (2.into(), Some(2.into())));
//! # Ok::<(), String>(())
//! ```

mod audit;
mod boxes;
mod explanation;
mod lattice;
mod layout;
mod linking;
mod options;
mod page;
mod percentages;
mod protection;
mod solution;
mod table;

pub use audit::{Audit, Cell, Finding, Status};
pub use layout::Tables;
pub use options::{Options, Progress, Zeros};
pub use page::{Page, Place};
pub use protection::{Edit, protect};
pub use table::folded;
