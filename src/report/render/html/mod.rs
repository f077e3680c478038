//! `report.html`: one file, with no script and nothing to fetch.

mod blocks;
mod charts;
mod drawing;
mod graph;
mod markup;
mod page;

pub use page::page;
