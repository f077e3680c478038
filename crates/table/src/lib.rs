//! Columnar tables whose cells are exact integers, and the row sets that select from them.
//!
//! A [`Table`] has [`Column`]s, a [`RowSet`] of the rows in play, and the [`People`] whose rows they
//! are. A [`Partition`] is the Venn diagram of several row sets. A [`Value`] is a cell or an answer
//! as JSON has it, with each number an exact [`Decimal`].
//!
//! Every cell is held as a *code*: a number scaled by its column's precision, or the rank of a
//! word in its column's sorted dictionary. Codes order as their values do.

mod column;
mod compat;
mod decimal;
mod kernels;
mod kind;
mod order;
mod partition;
mod people;
mod row_set;
mod table;
mod value;

pub use column::{Column, ColumnBuilder};
pub use compat::*;
pub use decimal::{Decimal, NotADecimal};
pub use kind::{Kind, MAX_DIGITS};
pub use order::OrderBy;
pub use partition::{CellOrigin, Partition};
pub use people::People;
pub use row_set::RowSet;
pub use table::Table;
pub use value::Value;
